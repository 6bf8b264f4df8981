"""The referee's side of the supervisor's calls: it draws inputs, compares answers and times the reference."""

import contextlib
import functools
import os
import pkgutil
from typing import Any

import torch

from ...contract import Stop, from_json, to_json
from ...sandbox import Link
from ..messages import Assignment, Question, Setup, Smaller, Stress, Trial, WeightInfo, Weights
from ..shared import stress, trees
from ..shared.blame import blaming
from ..shared.exchange import Exchange, Unpackable
from ..shared.runtime import Runtime
from ..shared.task import Task
from ..shared.timer import Timer
from .comparison import Comparison
from .examination import examine
from .matching import MatchedReference
from .reference import Expectation
from .shrinking import SmallerTask, shrink

_KEPT_BYTES = 512 << 20  # of expectations, which the task's other variants will need
_STRESS_SLACK = 4.0  # fast approximations of exp and tanh lose digits far from their usual range


class Referee:
    def __init__(self, link: Link, assignment: Any) -> None:
        self._assignment = from_json(Assignment, assignment)
        self._job, self._runtime = self._assignment.job, Runtime.start(self._assignment)
        self._exchange = Exchange(link.shared_fd, is_referee=True)
        self._kept: dict[tuple[Any, Trial], Expectation] = {}
        self._smaller: Smaller | None = None

    def shrink(self, limit: int) -> Any:
        self._smaller = shrink(self._job, self._runtime, limit)
        return to_json(self._smaller)

    def examine(self) -> Any:
        self._task: Task = (
            SmallerTask(self._job, self._runtime, self._smaller)
            if self._smaller
            else pkgutil.resolve_name(self._assignment.task)(self._job, self._runtime)
        )
        self._matched = MatchedReference(self._task, self._runtime)
        self._finite = Expectation(self._matched.reference, self._task.draw(0, 0)).is_finite
        summary = examine(self._job, self._task, self._matched.reference, self._assignment.reference_check)
        self._runtime.trim_memory(summary.memory_bytes)
        return to_json(summary)

    def share_weights(self, infos: list[Any], setup: Any) -> Any:
        """Sets the reference up, and packs its weights for a candidate that has these."""
        values, unmatched = self._matched.match(
            [from_json(WeightInfo, info) for info in infos], from_json(Setup, setup)
        )
        return to_json(Weights(self._exchange.pack(values), tuple(unmatched)))

    def ask(self, trial: Any, optional: bool, keep: bool) -> Any:
        """Packs a trial's inputs. An optional trial gives None where the reference does not behave."""
        self._trial, self._optional = from_json(Trial, trial), optional
        vars(self).pop("_expected", None)  # its tensors may be too large to keep beside the next
        expected = self._kept.get((self._matched.key, self._trial)) or self._work_out(self._trial, optional)
        if expected is None:
            return None
        self._expected = expected
        held = sum(trees.byte_count([each.inputs, each.outputs]) for each in (*self._kept.values(), expected))
        if keep and held < _KEPT_BYTES:
            self._kept[self._matched.key, self._trial] = expected
        changing = self._matched.candidates_names(expected.reference.changes or [])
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
        slack = 1.0 if self._trial.stress in (None, Stress.MIXED) else _STRESS_SLACK
        comparison = Comparison(
            self._expected,
            self._job.tolerance,
            slack=slack,
            optional=self._optional,
            least_floor=self._task.least_floor,
        )
        report = comparison.report(self._exchange, parcel, self._runtime)
        self._runtime.trim_memory(trees.byte_count([self._expected.inputs, self._expected.outputs]))
        return report

    def compile_baseline(self) -> None:
        """Compiles under the shared lease, so that timing need not wait for it. A CPU only traces."""
        emulation = self._runtime.emulation
        truthful = emulation.admitting_cpu() if emulation else contextlib.nullcontext()
        with blaming("task_error", self._runtime), truthful:
            backend = "aot_eager" if emulation else "inductor"
            self._compiled = torch.compile(self._matched.reference.model, backend=backend)
            self._compiled(*trees.copied(self._expected.inputs))
        self._matched.reference.restore()

    def lap(self, queued: bool, compiled: bool) -> Any:
        model = self._compiled if compiled else self._matched.reference.model
        with blaming("task_error", self._runtime):
            _, lap = self._timer.lap(model, self._expected.inputs, queued)
        self._matched.reference.restore()
        return to_json(lap)

    def repeat(self, queued: bool, compiled: bool) -> list[float]:
        model = self._compiled if compiled else self._matched.reference.model
        with blaming("task_error", self._runtime):
            readings = self._timer.repeat(model, self._expected.inputs, queued)
        self._matched.reference.restore()
        return readings

    @functools.cached_property
    def _timer(self) -> Timer:
        return Timer()

    def _work_out(self, trial: Trial, optional: bool) -> Expectation | None:
        inputs: Any = self._task.draw(trial.case, trial.seed)
        reference = self._matched.reference
        try:
            if trial.stress:
                inputs = stress.stressed(inputs, trial.stress, trial.only)
            if trial.variation and (inputs := stress.varied(inputs, trial.variation)) is None:
                return None
            if trial.variation and trial.variation.is_dtype:
                reference = reference.converted(getattr(torch, trial.variation.value))
            expected = Expectation(reference, inputs)
        except Stop as stop:
            if not optional or stop.code == "machine_fault":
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
