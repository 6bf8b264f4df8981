"""Decides whether an answer is right, and says how it is wrong."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from ...contract import Fact, Symptom, Tolerance
from ...contract.protocol import ELEMENT_MULTIPLE, ERROR_MULTIPLE
from ...sandbox.channel import message_of
from ..shared import stress, trees
from ..shared.exchange import Exchange
from ..shared.guard import POISON
from ..shared.runtime import Runtime
from . import distance
from .distance import Allowance, Distance
from .reference import Expectation, comparable

_FEW_ELEMENTS = 64  # too few for the reference's error to be a steady yardstick
_UNSTABLE_SHARE = 0.01
_LOW_PRECISION = 0.008  # relative errors above this are plain mistakes
_ILL_CONDITIONED = 5.0  # a reference this many floors from fp64 does not behave on its input


class Comparison:
    """`slack` widens the floor. With `optional`, input on which the reference itself is unsure passes."""

    def __init__(
        self,
        expected: Expectation,
        tolerance: Tolerance | None,
        *,
        slack: float = 1.0,
        optional: bool = False,
        least_floor: float = 0.0,
    ) -> None:
        self._expected, self._tolerance, self._slack, self._optional = expected, tolerance, slack, optional
        self._least_floor = least_floor

    def report(self, exchange: Exchange, parcel: str, runtime: Runtime) -> dict[str, Any]:
        """The fault of an answer in the shared memory, as a message for the supervisor."""
        try:
            answer = comparable(exchange.unpack(parcel), runtime.place)
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            return message_of(Fact("tampering", f"its answer could not be read: {error}"))
        return message_of(fault) if (fault := self.fault(answer)) else {}

    def fault(self, answer: Mapping[str, Any]) -> Fact | None:
        outputs = self._expected.outputs
        if answer.keys() != outputs.keys():
            return Fact("wrong_structure", f"it returned {_listed(answer)}, not {_listed(outputs)}")
        for path, want in outputs.items():
            if _kind(answer[path]) != _kind(want):
                return Fact("wrong_structure", f"{path} is {_kind(answer[path])}, not {_kind(want)}")
        for path, want in outputs.items():
            if not isinstance(want, Tensor):
                fault = Fact("mismatch", f"{path} is {answer[path]!r:.80}, not {want!r:.80}")
                if answer[path] != want:
                    return fault
                continue
            check = self._float_fault if want.is_floating_point() else self._integer_fault
            if found := check(path, answer[path].to(want.device), want):
                return found
        return None

    def _float_fault(self, path: str, got: Tensor, want: Tensor) -> Fact | None:
        scale = distance.rms(want)
        slack = max(self._slack, self._least_floor / distance.error_floor(want.dtype))
        allowance = distance.floor_allowance(want.dtype, scale, slack)
        if self._tolerance:
            allowance = Allowance(self._tolerance.atol, self._tolerance.rtol, math.inf)
        # Close to the reference is close enough to fp64, so most answers never need that run.
        if (apart := distance.measure(got, want, allowance)).within(allowance):
            return None
        exact = (self._expected.exact or self._expected.outputs)[path]
        own = distance.measure(want, exact)
        if self._optional and own.rms > _ILL_CONDITIONED * distance.error_floor(want.dtype) * scale:
            return None
        if self._tolerance:
            passes = distance.measure(got, exact, allowance).within(allowance)
            return None if passes else _describe(path, got, want, apart, scale, f"{self._tolerance}")
        spread = self._expected.spread[path]
        sensitive = (
            distance.rms(spread) / stress.nudge_size(want.dtype) if want.numel() < _FEW_ELEMENTS else 0
        )
        floor = distance.floor_allowance(want.dtype, max(scale, sensitive), slack)
        allowance = Allowance(
            floor.absolute + ELEMENT_MULTIPLE / 2 * own.largest,
            floor.relative,
            floor.rms + ERROR_MULTIPLE * own.rms,
        )
        if distance.measure(got, exact, allowance, also_right=want, leeway=2 * spread).within(allowance):
            return None
        apart = distance.measure(got, exact, allowance, also_right=want)
        yardstick = _relative(own.rms, scale) if self._expected.exact else "unknown: it does not run in fp64"
        limit = f"{_relative(allowance.rms, scale)}; the reference's own is {yardstick}"
        return _describe(path, got, exact, apart, scale, limit)

    def _integer_fault(self, path: str, got: Tensor, want: Tensor) -> Fact | None:
        wrong = got != want
        if not bool(wrong.any()):
            return None
        selections = [selection for selection in self._expected.selections if selection.explains(want)]
        if any(selection.accepts(got) for selection in selections):
            return None
        if self._expected.exact:
            wrong &= got != self._expected.exact[path]
        # An element on the edge of a threshold may fall either way, but few elements are.
        is_rare = int((got != want).sum()) <= max(1, _UNSTABLE_SHARE * want.numel())
        if not bool(wrong.any()) or (
            is_rare and not bool((wrong & (self._expected.spread[path] == 0)).any())
        ):
            return None
        first = int(wrong.reshape(-1).byte().argmax())
        counted = f"{int(wrong.sum())} of {want.numel()} elements differ"
        return Fact(_code(got, first, "mismatch"), f"{_element(path, got, want, first)}; {counted}")


def _describe(path: str, got: Tensor, want: Tensor, apart: Distance, scale: float, allowed: str) -> Fact:
    worst_got, worst_want = float(got.reshape(-1)[apart.worst]), float(want.reshape(-1)[apart.worst])
    worst_is_close = abs(worst_got - worst_want) < 10 * _LOW_PRECISION * (abs(worst_want) + scale)
    code = "low_precision" if worst_is_close and apart.rms < _LOW_PRECISION * scale else "mismatch"
    return Fact(
        _code(got, apart.worst, code),
        f"{_element(path, got, want, apart.worst)}; {apart.outliers} of {want.numel()} elements are out of "
        f"tolerance; the relative RMS error is {_relative(apart.rms, scale)} (allowed: {allowed})",
        Symptom.NAN if math.isnan(worst_got) else None,
    )


def _code(got: Tensor, index: int, otherwise: str) -> str:
    is_poison = bool((trees.raw_bytes(got.reshape(-1)[index].clone()) == POISON).all())
    return "unwritten_output" if is_poison else otherwise


def _element(path: str, got: Tensor, want: Tensor, index: int) -> str:
    where = [int(part) for part in torch.unravel_index(torch.tensor(index), want.shape or (1,))]
    found, wanted = (tensor.reshape(-1)[index].item() for tensor in (got, want))
    return f"{path}{where if want.dim() else ''} is {found:.8g}, not {wanted:.8g}"


def _relative(error: float, scale: float) -> str:
    return f"{error / scale:.2g}" if scale else f"{error:.2g} on zeros"


def _kind(leaf: Any) -> str:
    return trees.describe(leaf) if isinstance(leaf, Tensor) else type(leaf).__name__


def _listed(outputs: Mapping[str, Any]) -> str:
    return ", ".join(list(outputs)[:8]) or "nothing"
