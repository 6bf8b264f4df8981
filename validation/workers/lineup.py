"""Sets the reference up to face one candidate: in the same mode, and with the same weights."""

import torch
from torch import Tensor

from ..messages import Setup, Slot
from . import alignment, state
from .reference import Reference
from .runtime import Runtime
from .task import Task

_WEIGHT_SEED = 7


class Lineup:
    def __init__(self, task: Task, runtime: Runtime) -> None:
        self._task, self._runtime = task, runtime
        self._initial: dict[str, Tensor] = {}
        self._pairings: list[alignment.Pairing] = []
        self.key: tuple[Setup, tuple[str, ...]] = (Setup(), ())  # equal keys give equal references
        self.reference = self._build(*self.key)
        self._initial = self.reference.weights

    def face(self, slots: list[Slot], setup: Setup) -> tuple[dict[str, Tensor], list[str]]:
        """The values for the candidate's slots, and the reference's weights that have no slot."""
        self._pairings = alignment.pair(slots, self._initial)
        unmatched = alignment.out_of_reach(slots, self._pairings, self._initial)
        chosen = self._randomisable(unmatched) if setup.randomised and setup.copied else ()
        if self.key != (setup, chosen):
            self.key, self.reference = (setup, chosen), self._build(setup, chosen)
        return {each.slot.name: each.value(self.reference.weights) for each in self._pairings}, unmatched

    def slots_of(self, weights: list[str]) -> list[str]:
        return [pairing.slot.name for pairing in self._pairings if pairing.source in weights]

    def _build(self, setup: Setup, randomised: tuple[str, ...]) -> Reference:
        def build() -> torch.nn.Module:
            model = self._task.build(self._task.model_class, setup)
            if setup.copied:
                generator = torch.Generator(self._runtime.device).manual_seed(_WEIGHT_SEED)
                noisy = {name: alignment.randomised(self._initial[name], generator) for name in randomised}
                state.assign(model, self._initial | noisy)
            return model

        return Reference(build, self._runtime, runs_in_fp64=self._task.runs_in_fp64)

    def _randomisable(self, unmatched: list[str]) -> tuple[str, ...]:
        """A fixed table that is no parameter, such as positions, may be computed by the kernel instead."""
        model = self.reference.model
        parameters, paired = dict(model.named_parameters()), {pairing.source for pairing in self._pairings}
        buffers = {name for name, _ in model.named_buffers()}
        return tuple(
            name
            for name, value in self._initial.items()
            if value.is_floating_point()
            and name not in unmatched
            and (name in parameters or name in paired or (name in buffers and alignment.is_constant(value)))
        )
