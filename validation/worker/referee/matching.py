"""Gives reference and candidate the same weights, though their names and order may differ."""

import difflib
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ..messages import Setup, WeightInfo
from ..shared.runtime import Runtime
from ..shared.task import Task
from ..shared.weights import assign_weights, canonical, fingerprints, is_constant, randomised
from .reference import Reference

_WEIGHT_SEED = 7


@dataclass(frozen=True, slots=True)
class Pairing:
    info: WeightInfo
    source: str
    transposed: bool

    def value(self, state: Mapping[str, Tensor]) -> Tensor:
        tensor = state[self.source]
        return (tensor.t() if self.transposed else tensor).reshape(self.info.shape)


def pair(infos: Sequence[WeightInfo], state: Mapping[str, Tensor]) -> list[Pairing]:
    """Both models were constructed under one seed, so equal values are evidence too; names come first."""
    straight = fingerprints(state)
    flipped = fingerprints({name: tensor.t() for name, tensor in state.items() if tensor.dim() == 2})
    paired: dict[str, Pairing] = {}

    def has_values_of(info: WeightInfo, name: str) -> bool:
        return info.fingerprint in (straight[name], flipped.get(name))

    def fits(info: WeightInfo, name: str) -> bool:
        shape = _squeezed(state[name].shape)
        return _squeezed(info.shape) in (shape, shape[::-1] if name in flipped else shape)

    def pair_by(related: Callable[[WeightInfo, str], bool], *, again: bool = False) -> None:
        taken = set() if again else {pairing.source for pairing in paired.values()}
        for info in infos:
            options = [] if info.name in paired else [n for n in state if n not in taken and related(info, n)]
            if options:
                source = max(options, key=lambda name: difflib.SequenceMatcher(None, name, info.name).ratio())
                by_value = info.fingerprint == flipped.get(source) != straight[source]
                by_shape = not has_values_of(info, source) and (
                    _squeezed(info.shape) != _squeezed(state[source].shape)
                )
                paired[info.name] = Pairing(info, source, by_value or by_shape)
                taken.add(source)

    pair_by(lambda info, name: info.name == name and fits(info, name))
    pair_by(lambda info, name: canonical(info.name) == canonical(name) and fits(info, name))
    pair_by(lambda info, name: has_values_of(info, name) and _role(info.name) == _role(name))
    pair_by(has_values_of)
    pair_by(lambda info, name: has_values_of(info, name) and not is_constant(state[name]), again=True)
    pair_by(lambda info, name: _squeezed(info.shape) == _squeezed(state[name].shape))
    return list(paired.values())


def out_of_reach(
    infos: Sequence[WeightInfo], pairings: Sequence[Pairing], state: Mapping[str, Tensor]
) -> list[str]:
    """Unpaired weights that the candidate may hold in another form, say fused with others.

    With no room for a weight anywhere, it has hard-coded the value, and randomising is fair.
    """
    names, sources = {pairing.info.name for pairing in pairings}, {pairing.source for pairing in pairings}
    room = max((math.prod(info.shape) for info in infos if info.name not in names), default=0)
    return [
        name
        for name, tensor in state.items()
        if name not in sources and tensor.is_floating_point() and 0 < tensor.numel() <= room
    ]


def _role(name: str) -> str:
    return re.split(r"[._]", name)[-1]


def _squeezed(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)


class MatchedReference:
    """The reference in the same mode as one candidate, and with the same weights."""

    def __init__(self, task: Task, runtime: Runtime) -> None:
        self._task, self._runtime = task, runtime
        self._initial: dict[str, Tensor] = {}
        self._pairings: list[Pairing] = []
        self.key: tuple[Setup, tuple[str, ...]] = (Setup(), ())  # equal keys give equal references
        self.reference = self._build(*self.key)
        self._initial = self.reference.weights

    def match(self, infos: list[WeightInfo], setup: Setup) -> tuple[dict[str, Tensor], list[str]]:
        """The values for the candidate's weights, and the reference's weights that it has no place for."""
        self._pairings = pair(infos, self._initial)
        unmatched = out_of_reach(infos, self._pairings, self._initial)
        chosen = self._randomisable(unmatched) if setup.randomised and setup.copied else ()
        if self.key != (setup, chosen):
            self.reference.drop_fp64()
            self.key, self.reference = (setup, chosen), self._build(setup, chosen)
        return {each.info.name: each.value(self.reference.weights) for each in self._pairings}, unmatched

    def candidates_names(self, weights: list[str]) -> list[str]:
        return [pairing.info.name for pairing in self._pairings if pairing.source in weights]

    def _build(self, setup: Setup, to_randomise: tuple[str, ...]) -> Reference:
        def build() -> torch.nn.Module:
            model = self._task.build(self._task.model_class, setup)
            if setup.copied:
                generator = torch.Generator(self._runtime.device).manual_seed(_WEIGHT_SEED)
                noisy = {name: randomised(name, self._initial[name], generator) for name in to_randomise}
                assign_weights(model, self._initial | noisy)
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
            and (name in parameters or name in paired or (name in buffers and is_constant(value)))
        )
