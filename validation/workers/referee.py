"""The referee holds the reference and compares. No candidate's code is ever loaded into its process."""

import contextlib
import functools
import os
from typing import Any

import torch

from ..contract import Fact, Job, Stop, from_json, to_json
from ..messages import Mode, Question, Setup, Slot, Stress, Trial, Weights
from ..sandbox.serve import Link
from . import stress, trees
from .blame import blaming
from .comparison import Comparison
from .conventions import ADAPTERS
from .examination import examine
from .exchange import Exchange, Unpackable
from .lineup import Lineup
from .reference import Expectation, comparable
from .runtime import Runtime
from .timer import Timer

_KEPT_BYTES = 512 << 20  # of expectations, which the task's other variants will need
_STRESS_SLACK = 4.0  # fast approximations of exp and tanh lose digits far from their usual range


class Referee:
    def __init__(self, link: Link, job: Any, mode: str, threads: int, timeout: float) -> None:
        self._job = from_json(Job, job)
        self._runtime = Runtime(Mode(mode), threads, timeout)
        self._exchange = Exchange(link.shared_fd, is_referee=True)
        self._kept: dict[tuple[Any, Trial], Expectation] = {}

    def examine(self) -> Any:
        self._task = ADAPTERS[self._job.convention].task(self._job, self._runtime)
        self._lineup = Lineup(self._task, self._runtime)
        self._finite = Expectation(self._lineup.reference, self._task.draw(0, 0)).is_finite
        summary = examine(self._job, self._task, self._lineup.reference)
        self._runtime.trim_memory(summary.memory_bytes)
        return to_json(summary)

    def share_weights(self, slots: list[Any], setup: Any) -> Any:
        """Sets the reference up, and packs its weights for a candidate that has these slots."""
        values, unmatched = self._lineup.face(
            [from_json(Slot, slot) for slot in slots], from_json(Setup, setup)
        )
        return to_json(Weights(self._exchange.pack(values), tuple(unmatched)))

    def ask(self, trial: Any, optional: bool, keep: bool) -> Any:
        """Packs a trial's inputs. An optional trial gives None where the reference does not behave."""
        self._trial, self._optional = from_json(Trial, trial), optional
        vars(self).pop("_expected", None)  # its tensors may be too large to keep beside the next
        expected = self._kept.get((self._lineup.key, self._trial)) or self._work_out(self._trial, optional)
        if expected is None:
            return None
        self._expected = expected
        held = sum(trees.byte_count([each.inputs, each.outputs]) for each in (*self._kept.values(), expected))
        if keep and held < _KEPT_BYTES:
            self._kept[self._lineup.key, self._trial] = expected
        changing = self._lineup.slots_of(expected.reference.changes or [])
        try:
            parcel = self._exchange.pack(expected.inputs)
        except Unpackable as error:
            raise Stop("unsupported", f"the task's inputs hold {error}") from None
        question = Question(
            parcel=parcel,
            description=self._task.describe(expected.inputs),
            may_change=(*expected.changed_inputs, *changing),
            may_alias=expected.aliases,
            result_is_inputs=expected.result_is_inputs,
            output_bytes=trees.byte_count(expected.outputs),
        )
        return to_json(question)

    def compare(self, parcel: str) -> Any:
        try:
            answer = comparable(self._exchange.unpack(parcel), self._runtime.place)
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            return to_json(Fact("tampering", f"its answer could not be read: {error}"))
        slack = 1.0 if self._trial.stress in (None, Stress.MIXED) else _STRESS_SLACK
        comparison = Comparison(
            self._expected,
            self._job.tolerance,
            slack=slack,
            optional=self._optional,
            least_floor=self._task.least_floor,
        )
        fault = comparison.fault(answer)
        self._runtime.trim_memory(trees.byte_count([self._expected.inputs, self._expected.outputs]))
        return to_json(fault)

    def compile_baseline(self) -> None:
        """Compiles under the shared lease, so that timing need not wait for it. A CPU only traces."""
        emulation = self._runtime.emulation
        truthful = emulation.admitting_cpu() if emulation else contextlib.nullcontext()
        with blaming("task_error", self._runtime), truthful:
            backend = "aot_eager" if emulation else "inductor"
            self._compiled = torch.compile(self._lineup.reference.model, backend=backend)
            self._compiled(*trees.copied(self._expected.inputs))
        self._lineup.reference.restore()

    def lap(self, queued: bool, compiled: bool) -> Any:
        model = self._compiled if compiled else self._lineup.reference.model
        with blaming("task_error", self._runtime):
            _, lap = self._timer.lap(model, self._expected.inputs, queued)
        self._lineup.reference.restore()
        return to_json(lap)

    def repeat(self, queued: bool, compiled: bool) -> list[float]:
        model = self._compiled if compiled else self._lineup.reference.model
        with blaming("task_error", self._runtime):
            readings = self._timer.repeat(model, self._expected.inputs, queued)
        self._lineup.reference.restore()
        return readings

    @functools.cached_property
    def _timer(self) -> Timer:
        return Timer()

    def _work_out(self, trial: Trial, optional: bool) -> Expectation | None:
        inputs: Any = self._task.draw(trial.case, trial.seed)
        reference = self._lineup.reference
        try:
            if trial.stress:
                inputs = stress.stressed(inputs, trial.stress, trial.only)
            if trial.variation and (inputs := stress.varied(inputs, trial.variation)) is None:
                return None
            if trial.variation and trial.variation.is_dtype:
                reference = reference.converted(getattr(torch, trial.variation.value))
            expected = Expectation(reference, inputs)
        except Stop as stop:
            if not optional or stop.fact.code == "machine_fault":
                raise
            self._leave_if_gpu_faulted()
            return None
        return None if optional and self._finite and not expected.is_finite else expected

    def _leave_if_gpu_faulted(self) -> None:
        """A device-side assert ruins the context for good; the supervisor starts another referee."""
        try:
            self._runtime.synchronize()
        except RuntimeError:
            os._exit(1)
