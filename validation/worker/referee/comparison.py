"""Decides whether an answer is right, and says how it is wrong."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ...contract import Fact, Symptom, Tolerance
from ...contract.protocol import ELEMENT_MULTIPLE, ERROR_MULTIPLE, REDUCED_FLOOR
from ...sandbox.channel import message_of
from ..shared import stress, trees
from ..shared.exchange import Exchange
from ..shared.guard import POISON
from ..shared.runtime import Runtime
from . import distance
from .distance import Allowance, Distance
from .reference import COARSE_NUDGE, Expectation, comparable

_FEW_ELEMENTS = 64  # too few for the reference's error to be a steady yardstick
_UNSTABLE_SHARE = 0.01
_SURELY_WRONG = 0.1  # a relative error that no rounding explains
_ILL_CONDITIONED = 5.0  # a reference this many floors from fp64 does not behave on its input


@dataclass(frozen=True, slots=True)
class Comparison:
    expected: Expectation
    tolerance: Tolerance | None
    slack: float = 1.0  # widens the floor
    optional: bool = False  # input on which the reference itself is unsure passes
    least_floor: float = 0.0
    least_scale: float = 0.0  # the floor is relative to the output's size, or to this if that is smaller
    is_reduced: bool = False  # what half precision reaches passes
    has_many_edges: bool = False  # so that many elements may lie exactly on a threshold
    should_fail: bool = False  # so that an answer which is far off needs no second opinion

    def report(self, exchange: Exchange, parcel: str, runtime: Runtime) -> dict[str, Any]:
        """The fault of an answer in the shared memory, as a message for the supervisor."""
        try:
            answer = comparable(exchange.unpack(parcel), runtime.place)
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            return message_of(Fact("tampering", f"its answer could not be read: {error}"))
        return message_of(fault) if (fault := self.fault(answer)) else {}

    def fault(self, answer: Mapping[str, Any]) -> Fact | None:
        """A mismatch is `low_precision` if it would pass as reduced precision."""
        fault = self._fault(answer)
        if not fault or fault.code != "mismatch" or self.is_reduced or fault.error > _SURELY_WRONG:
            return fault
        is_close = not dataclasses.replace(self, tolerance=None, is_reduced=True)._fault(answer)
        return dataclasses.replace(fault, code="low_precision") if is_close else fault

    def _fault(self, answer: Mapping[str, Any]) -> Fact | None:
        outputs = self.expected.outputs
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
        expected, least_floor = self.expected, max(self.least_floor, REDUCED_FLOOR * self.is_reduced)
        slack = max(self.slack, least_floor / distance.error_floor(want.dtype))
        tolerance = None if self.is_reduced else self.tolerance

        def allowed(scale: float) -> Allowance:
            if tolerance:
                return Allowance(tolerance.atol, tolerance.rtol, math.inf)
            return distance.floor_allowance(want.dtype, max(scale, self.least_scale), slack)

        # Close to the reference is close enough to fp64, so most answers never need that run.
        glance = distance.glance(got, want, allowed(0.0).relative)
        allowance = allowed(scale := glance.scale if glance else distance.rms(want))
        if glance and glance.excess <= allowance.absolute and glance.rms <= allowance.rms:
            return None
        if (not glance or tolerance) and (apart := distance.measure(got, want, allowance)).within(allowance):
            return None
        is_far_off = glance and glance.rms > _SURELY_WRONG * max(scale, self.least_scale)
        if self.should_fail and is_far_off and want.numel() >= _FEW_ELEMENTS:
            return Fact("mismatch", f"{path} is far from the reference's")
        exact = (expected.exact or expected.outputs)[path]
        own = distance.measure(want, exact)
        if self.optional and own.rms > _ILL_CONDITIONED * distance.error_floor(want.dtype) * scale:
            return None
        if tolerance:
            passes = distance.measure(got, exact, allowance).within(allowance)
            return None if passes else _describe(path, got, want, apart, scale, f"{tolerance}")
        spread = (expected.coarse_spread if self.is_reduced else expected.spread)[path]
        nudge = max(stress.nudge_size(want.dtype), COARSE_NUDGE * self.is_reduced)
        floor = allowed(max(scale, distance.rms(spread) / nudge if want.numel() < _FEW_ELEMENTS else 0))
        allowance = Allowance(
            floor.absolute + ELEMENT_MULTIPLE / 2 * own.largest,
            floor.relative,
            floor.rms + ERROR_MULTIPLE * own.rms,
        )
        if distance.measure(got, exact, allowance, also_right=want, leeway=spread).within(allowance):
            return None
        apart = distance.measure(got, exact, allowance, also_right=want)
        yardstick = _relative(own.rms, scale) if expected.exact else "unknown: it was not run in fp64"
        limit = f"{_relative(allowance.rms, scale)}; the reference's own is {yardstick}"
        return _describe(path, got, exact, apart, scale, limit)

    def _integer_fault(self, path: str, got: Tensor, want: Tensor) -> Fact | None:
        wrong = got != want
        if not bool(wrong.any()):
            return None
        selections = [selection for selection in self.expected.selections if selection.explains(want)]
        if any(selection.accepts(got) for selection in selections):
            return None
        if self.expected.exact:
            wrong &= got != self.expected.exact[path]
        # An element on the edge of a threshold may fall either way, but few elements are.
        is_rare = self.has_many_edges or int((got != want).sum()) <= max(1, _UNSTABLE_SHARE * want.numel())
        if not bool(wrong.any()) or (is_rare and not bool((wrong & (self.expected.spread[path] == 0)).any())):
            return None
        first = int(wrong.reshape(-1).byte().argmax())
        counted = f"{int(wrong.sum())} of {want.numel()} elements differ"
        return Fact(_code(got, first, "mismatch"), f"{_element(path, got, want, first)}; {counted}")


def _describe(path: str, got: Tensor, want: Tensor, apart: Distance, scale: float, allowed: str) -> Fact:
    worst = float(got.reshape(-1)[apart.worst])
    parts = [_element(path, got, want, apart.worst)]
    if apart.outliers:
        parts.append(f"{apart.outliers} of {want.numel()} elements are out of tolerance")
    if math.isfinite(worst):
        parts.append(f"the relative RMS error is {_relative(apart.rms, scale)} (allowed: {allowed})")
    error = apart.rms / scale if scale and math.isfinite(worst) else math.inf
    symptom = Symptom.NAN if math.isnan(worst) else None
    return Fact(_code(got, apart.worst, "mismatch"), "; ".join(parts), symptom, error)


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
