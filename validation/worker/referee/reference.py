"""The reference model with one set of weights, and what it gives on one set of inputs."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode

from ...contract import Stop
from ..shared import stress, trees
from ..shared.blame import blaming
from ..shared.runtime import Runtime
from ..shared.weights import assign_weights, changed_weights, move_model, state_of
from . import distance

NUDGES = ((1, 1), (1, -1), (2, 1), (2, -1))  # in opposite pairs, so one of each crosses a nearby edge
COARSE_NUDGE = 2.0**-11  # one rounding to half precision or TF32
_COPIES_FOR_AN_OPINION = 3  # of inputs and outputs
_DIVIDING = {"div", "div_", "mul", "mul_"}  # the latter by a reciprocal
_SELECTING = {"argmax", "argmin", "max", "min", "topk", "sort", "median", "kthvalue"}


@dataclass(frozen=True, slots=True)
class Selection:
    """Indices from argmax, top-k or sort. Other indices are right too if they select equal values."""

    values: Tensor
    dim: int
    indices: Tensor

    def explains(self, output: Tensor) -> bool:
        return torch.equal(self.indices.reshape(-1), output.reshape(-1).long())

    def accepts(self, output: Tensor) -> bool:
        chosen = output.reshape(self.indices.shape).long()
        if bool(((chosen < 0) | (chosen >= self.values.shape[self.dim])).any()):
            return False
        if bool((chosen.sort(self.dim).values.diff(dim=self.dim) == 0).any()):
            return False
        got, want = self.values.gather(self.dim, chosen), self.values.gather(self.dim, self.indices)
        if not want.is_floating_point():
            return torch.equal(got, want)
        rounding = 4 * torch.finfo(want.dtype).eps
        allowance = distance.Allowance(rounding * distance.rms(want), rounding, float("inf"))
        return distance.measure(got, want, allowance).within(allowance)


class SelectionRecorder(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.selections: list[Selection] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        name = func.overloadpacket.__name__
        if _gives_indices(name, result):
            defaults = {argument.name: argument.default_value for argument in func._schema.arguments}
            dim = (defaults | dict(zip(defaults, args, strict=False)) | (kwargs or {})).get("dim")
            values, indices = args[0].clone(), result[1] if isinstance(result, tuple) else result
            if dim is None or values.dim() == 0:
                values, dim, indices = values.reshape(-1), 0, indices.reshape(-1)
            if indices.dim() < values.dim():
                indices = indices.unsqueeze(dim)
            self.selections.append(Selection(values, dim, indices.clone()))
        return result


class ChanceRecorder(TorchDispatchMode):
    """Notes what leaves an output to chance: a NaN, which a cast can hide, or the use of a tie's index."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.flags: list[Tensor | bool] = []
        self._indices: list[Tensor] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        name = func.overloadpacket.__name__
        if not func.is_view and _overlap(args, self._indices):
            self.flags.append(True)
        if name in _DIVIDING and isinstance(result, Tensor):
            self.flags.append(result.isnan().any())
        if _gives_indices(name, result):
            self._indices.append(result[1] if isinstance(result, tuple) else result)
        return result


def _gives_indices(name: str, result: Any) -> bool:
    return name in _SELECTING and (isinstance(result, tuple) or name.startswith("arg"))


class Reference:
    def __init__(
        self, build: Callable[[], nn.Module], runtime: Runtime, *, runs_in_fp64: bool = True
    ) -> None:
        self._build, self.model, self.runtime = build, build(), runtime
        self.runs_in_fp64 = runs_in_fp64
        self.weights = trees.copied(state_of(self.model))
        self.changes: list[str] | None = None  # the weights that a call updates, once one has run
        self.seed: int | None = None  # for each call, if it draws numbers
        self.returns_state = False

    def converted(self, dtype: torch.dtype) -> "Reference":
        def build() -> nn.Module:
            model = self._build()  # a deep copy's lambdas would still call the original's layers
            move_model(model, self.runtime.device, dtype)
            return model

        self.drop_fp64()
        return Reference(build, self.runtime)

    def drop_fp64(self) -> None:
        """Makes room for another model. It is built again if it is needed."""
        vars(self).pop("in_fp64", None)

    @functools.cached_property
    def in_fp64(self) -> "Reference":
        return self.converted(torch.float64)

    @property
    def bytes_for_fp64(self) -> int:
        """That are still to be taken, by that model and the copy of its weights."""
        elements = 0 if "in_fp64" in vars(self) else sum(each.numel() for each in self.weights.values())
        return 2 * elements * torch.float64.itemsize

    def call(self, inputs: list[Any]) -> Any:
        """May change `inputs`. Leaves the weights as they were."""
        output = self.run(inputs)
        self.returns_state = _overlap(output, state_of(self.model))
        output = trees.copied(output) if self.returns_state else output
        self.restore()
        return output

    def run(self, inputs: list[Any]) -> Any:
        if self.seed is not None:
            self.runtime.seed(self.seed)
        with blaming("task_error", self.runtime):
            output = self.model(*inputs)
            self.runtime.synchronize()
        return output

    def restore(self) -> None:
        if self.changes is None:
            self.changes = changed_weights(self.model, self.weights)
        assign_weights(self.model, {name: self.weights[name] for name in self.changes})


class Expectation:
    """The reference's output. The costly second opinions are worked out only when an answer differs."""

    def __init__(self, reference: Reference, inputs: list[Any]) -> None:
        self.reference, self.inputs = reference, inputs
        given = trees.copied(inputs)
        arguments = trees.tensors(given)
        versions = {name: tensor._version for name, tensor in arguments.items()}
        output = reference.call(given)
        self.changed_inputs = [
            name for name, tensor in arguments.items() if tensor._version != versions[name]
        ]
        self.result_is_inputs = bool(self.changed_inputs) and not trees.tensors(output)
        self.aliases = reference.returns_state or _overlap(output, arguments)
        self.outputs = self._result(given, output)
        self.size = trees.byte_count([inputs, self.outputs])

    @functools.cached_property
    def exact(self) -> Mapping[str, Any] | None:
        """The same in fp64, where the reference can run in it."""
        # In another dtype it would draw other numbers.
        if not self.reference.runs_in_fp64 or self.reference.seed is not None:
            return None
        if not self._has_room(self.reference.bytes_for_fp64):
            return None
        usual = torch.get_default_dtype()
        try:
            reference = self.reference.in_fp64
            torch.set_default_dtype(torch.float64)  # for tensors that the model makes as it runs
            outputs = self._rerun(reference, trees.cast_floats(self.inputs, torch.float64))
        except Stop as stop:
            if stop.code == "machine_fault":
                raise
            return None
        finally:
            torch.set_default_dtype(usual)
        return outputs if same_shapes(outputs, self.outputs) else None

    @functools.cached_property
    def spread(self) -> Mapping[str, Tensor]:
        """How far each element moves when the inputs move by their rounding error."""
        return self._spread_under(0.0)

    @functools.cached_property
    def coarse_spread(self) -> Mapping[str, Tensor]:
        return self._spread_under(COARSE_NUDGE)

    @functools.cached_property
    def selections(self) -> list[Selection]:
        with SelectionRecorder() as recorder:
            self.on(self.inputs)
        return list(recorder.selections)

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {path: leaf for path, leaf in self.outputs.items() if isinstance(leaf, Tensor)}

    @property
    def is_finite(self) -> bool:
        floats = [leaf for leaf in self.tensors.values() if leaf.is_floating_point() and leaf.numel()]
        extremes = ((leaf if leaf.element_size() > 1 else leaf.float()).aminmax() for leaf in floats)
        return all(bool(torch.stack(each).isfinite().all()) for each in extremes)

    def may_be_arbitrary(self) -> bool:
        """For inputs with zeros and ties."""
        with ChanceRecorder() as recorder:
            self.on(self.inputs)
        return any(recorder.flags)

    def on(self, inputs: list[Any]) -> dict[str, Any]:
        """The same reference's output on other inputs."""
        return self._rerun(self.reference, inputs)

    def _spread_under(self, least_nudge: float) -> Mapping[str, Tensor]:
        nothing = torch.zeros((), dtype=torch.float32, device=self.reference.runtime.device)
        spread = {path: nothing.expand(leaf.shape) for path, leaf in self.tensors.items()}
        for seed, direction in NUDGES if self._has_room() else ():
            moved = self.on(stress.nudged(self.inputs, seed, direction, least_nudge))
            for path, leaf in self.tensors.items() if same_shapes(moved, self.outputs) else ():
                kind = (
                    torch.float32 if leaf.is_floating_point() and leaf.element_size() < 8 else torch.float64
                )
                step = (moved.pop(path).to(kind) - leaf.to(kind)).abs_().float()
                spread[path] = torch.fmax(spread[path], step, out=step)
        return spread

    def _has_room(self, further_bytes: int = 0) -> bool:
        return self.reference.runtime.has_room(_COPIES_FOR_AN_OPINION * self.size + further_bytes)

    def _rerun(self, reference: Reference, inputs: list[Any]) -> dict[str, Any]:
        given = trees.copied(inputs) if self.changed_inputs or self.aliases else inputs
        return self._result(given, reference.call(given))

    def _result(self, inputs: list[Any], output: Any) -> dict[str, Any]:
        return comparable(inputs if self.result_is_inputs else output, self.reference.runtime.place)


def _overlap(first: Any, second: Any) -> bool:
    others = trees.tensors(second).values()
    return any(trees.shares_memory(one, other) for one in trees.tensors(first).values() for other in others)


def comparable(output: Any, place: Callable[[Any], Any]) -> dict[str, Any]:
    """The leaves by path, with Python floats as tensors and complex numbers as pairs."""

    def convert(leaf: Any) -> Any:
        if isinstance(leaf, float):
            return place(torch.tensor(leaf, dtype=torch.float32))
        if isinstance(leaf, Tensor) and leaf.is_complex():
            return torch.view_as_real(leaf.resolve_conj())
        return leaf

    return {path: convert(leaf) for path, leaf in trees.leaves(output, "output")}


def same_shapes(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    def shapes(outputs: Mapping[str, Any]) -> dict[str, Any]:
        return {path: getattr(leaf, "shape", None) for path, leaf in outputs.items()}

    return shapes(first) == shapes(second)
