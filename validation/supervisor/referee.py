"""The handle on a referee's process, which serves all the variants of one task."""

import contextlib
import dataclasses
from typing import Any, Self

from ..backends.base import Backend, DeviceContext
from ..contract import Cause, Convention, Fact, Job, Stop, from_json, to_json
from ..sandbox import Child, ChildFailure
from ..sandbox.channel import fact_in
from ..worker.messages import (
    Lap,
    Operations,
    Question,
    Repeats,
    Setup,
    Smaller,
    TaskSummary,
    Trial,
    WeightInfo,
    Weights,
    Work,
)
from .workers import Mailbox, assignment

_ROLE = "validation.worker.referee.main:Referee"
_CALLS_PER_REQUEST = 3  # a request runs the reference several times, also in fp64
_COMPILE_SECONDS = 600.0
_COPIES = 6  # of inputs and weights on each side; an output is as large as the inputs, as a rule


class RefereeHandle:
    def __init__(self, device: DeviceContext, job: Job) -> None:
        self._device, self._job = device, job
        self._child: Child | None = None
        self._summary: TaskSummary | Stop | None = None
        self._sharing: dict[str, Any] | None = None
        self._fatal: set[Trial] = set()
        self._work_limit: int | None = None
        self.smaller: Smaller | None = None
        self.sandbox: tuple[str, ...] = ()
        self.mailbox = Mailbox()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._close()
        self.mailbox.close()

    def limit_work(self, limit: int | None) -> None:
        """For the next examination, which then sets `smaller`."""
        if limit != self._work_limit:
            self._close()
            self._work_limit, self._summary, self.smaller, self._fatal = limit, None, None, set()

    def memory_bytes(self) -> int:
        """What a job will need of the GPU's. Until the task has been examined, its sizes give a guess."""
        if isinstance(self._summary, Stop):
            raise self._summary
        if self._summary:
            return self._summary.memory_bytes
        self._spawn()
        sides = 1 if self._job.convention is Convention.TASK else 2
        return sides * _COPIES * int(self._ask("declared_bytes"))

    def examine(self, timeout: float | None = None) -> TaskSummary:
        if isinstance(self._summary, Stop):
            raise self._summary
        return self._summary if self._summary and self._child else self._start(timeout)

    def rest(self) -> None:
        """After each job."""
        self.mailbox.empty()
        if self._child and isinstance(self._summary, TaskSummary):
            with contextlib.suppress(Stop):
                self._ask("rest")
                return
        self._close()

    def share_weights(self, infos: list[WeightInfo], setup: Setup) -> Weights:
        self._sharing = {"infos": to_json(infos), "setup": to_json(setup)}
        return from_json(Weights, self._ask("share_weights", **self._sharing))

    def question(self, trial: Trial, *, keep: bool = True) -> Question:
        return from_json(Question, self._ask("ask", trial=to_json(trial), optional=False, keep=keep))

    def optional_question(self, trial: Trial) -> Question | None:
        """None if the inputs are outside the reference's domain, even so far that it dies of them."""
        if trial in self._fatal:
            return None
        try:
            question = self._ask("ask", trial=to_json(trial), optional=True, keep=True)
        except Stop as stop:
            if stop.code == "machine_fault" or self._sharing is None:
                raise
            self._fatal.add(trial)
            self._start()
            self._ask("share_weights", **self._sharing)
            return None
        return from_json(Question, question) if question else None

    def compare(self, parcel: str, *, is_reduced: bool, should_fail: bool) -> Fact | None:
        if self._child:
            self.mailbox.enclose(self._child, is_referee=True)
        return fact_in(self._ask("compare", parcel=parcel, is_reduced=is_reduced, should_fail=should_fail))

    def operations(self) -> Operations:
        return from_json(Operations, self._ask("operations"))

    def run_as_shipped(self, *, allows_tf32: bool) -> None:
        self._ask("run_as_shipped", allows_tf32=allows_tf32)

    def check_strictly(self) -> None:
        self._ask("check_strictly")

    def await_quiet(self) -> None:
        """For a timing, which has the GPU to itself but for what paused checks have left running."""
        self._ask("await_quiet")

    def work(self) -> Work:
        return from_json(Work, self._ask("work"))

    def flops_per_ms(self, dtype: str) -> float:
        return float(self._ask("flops_per_ms", dtype=dtype))

    def compile_baseline(self) -> None:
        self._ask("compile_baseline", timeout=_COMPILE_SECONDS)

    def lap(self, *, queued: bool, compiled: bool, warms: bool = True) -> Lap:
        return from_json(Lap, self._ask("lap", queued=queued, compiled=compiled, warms=warms))

    def repeat(self, *, queued: bool, compiled: bool) -> Repeats:
        return from_json(Repeats, self._ask("repeat", queued=queued, compiled=compiled))

    def _spawn(self) -> None:
        self._close()
        device, settings = self._device, self._device.host.settings
        task = dataclasses.replace(self._job, kernel_code="", baseline_code=None, files=())
        arguments = {"assignment": assignment(task, device.backend.runtime, settings.timeout)}
        self._child = device.start_worker(_ROLE, self._job, arguments, self.mailbox.memory)
        self.sandbox = self._child.means

    def _start(self, timeout: float | None = None) -> TaskSummary:
        if self._summary or not self._child:
            self._spawn()
        try:
            if self._work_limit and (smaller := self._ask("shrink", limit=self._work_limit)):
                self.smaller = from_json(Smaller, smaller)
            self._summary = from_json(TaskSummary, self._ask("examine", timeout=timeout))
        except Stop as stop:
            is_final = timeout is None and stop.fact.cause is not Cause.MACHINE
            self._summary = stop if is_final else None
            raise
        return self._summary

    def _ask(self, method: str, *, timeout: float | None = None, **arguments: Any) -> Any:
        if self._child is None:
            raise Stop("machine_fault", "the referee has gone")
        try:
            with self._device.lease.shared(self._child):
                usual = _CALLS_PER_REQUEST * self._device.host.settings.timeout
                limit = timeout or usual + self._device.backend.extra_seconds(self._job)
                result = self._child.ask(method, timeout=limit, **arguments)
            self.mailbox.collect(self._child, is_referee=True)
            return result
        except ChildFailure as failure:
            self._close()
            raise reference_failure(
                failure.as_stop(), self._device.backend, "the reference's process"
            ) from None

    def _close(self) -> None:
        if self._child:
            with self._device.lease.shared():
                self._child.close()
        self._child = None


def reference_failure(stop: Stop, backend: Backend, subject: str) -> Stop:
    """Nothing that befalls a reference is held against a kernel."""
    slow = "too_slow" if backend.is_slow else "task_error"
    codes = {"timeout": slow, "crash": "task_error", "resource_limit": "unsupported"}
    return Stop(codes.get(stop.code, stop.code), f"{subject}: {stop.message}", stop.symptom)
