"""The handle on a referee's process, which serves all the variants of one task."""

import dataclasses
import mmap
import os
from typing import Any, Self

from ..backends.base import Backend, DeviceContext
from ..contract import Cause, Fact, Job, Stop, from_json, to_json
from ..sandbox import Child, ChildFailure, Limits
from ..sandbox.channel import fact_in
from ..worker.messages import (
    EXCHANGE_BYTES,
    Lap,
    Question,
    Setup,
    Smaller,
    TaskSummary,
    Trial,
    WeightInfo,
    Weights,
)
from .workers import assignment, new_exchange

_CALLS_PER_REQUEST = 3  # a request runs the reference several times, also in fp64
_COMPILE_SECONDS = 600.0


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
        self.exchange = new_exchange()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._close()
        os.close(self.exchange)

    def limit_work(self, limit: int | None) -> None:
        """For the next examination, which then sets `smaller`."""
        if limit != self._work_limit:
            self._close()
            self._work_limit, self._summary, self.smaller, self._fatal = limit, None, None, set()

    def examine(self, timeout: float | None = None) -> TaskSummary:
        """Also wipes the exchange, so that a candidate cannot read the last one's answers."""
        with mmap.mmap(self.exchange, EXCHANGE_BYTES) as memory:
            memory.madvise(mmap.MADV_REMOVE)
        if isinstance(self._summary, Stop):
            raise self._summary
        return self._summary if self._summary and self._child else self._start(timeout)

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

    def compare(self, parcel: str) -> Fact | None:
        return fact_in(self._ask("compare", parcel=parcel))

    def compile_baseline(self) -> None:
        self._ask("compile_baseline", is_long=True, timeout=_COMPILE_SECONDS)

    def lap(self, *, queued: bool, compiled: bool) -> Lap:
        return from_json(Lap, self._ask("lap", queued=queued, compiled=compiled))

    def repeat(self, *, queued: bool, compiled: bool) -> tuple[float, ...]:
        return tuple(self._ask("repeat", queued=queued, compiled=compiled))

    def _start(self, timeout: float | None = None) -> TaskSummary:
        self._close()
        device, settings = self._device, self._device.host.settings
        task = dataclasses.replace(self._job, kernel_code="", baseline_code=None, files=())
        self._child = device.server.spawn(
            "validation.worker.referee.main:Referee",
            Limits(memory_gb=settings.memory_gb),
            arguments={"assignment": assignment(task, device.backend.runtime, settings.timeout)},
            environment={**device.variables, **device.backend.variables_for(self._job)},
            shared_fd=self.exchange,
        )
        self.sandbox = self._child.means
        try:
            if self._work_limit and (smaller := self._ask("shrink", is_long=True, limit=self._work_limit)):
                self.smaller = from_json(Smaller, smaller)
            self._summary = from_json(TaskSummary, self._ask("examine", is_long=True, timeout=timeout))
        except Stop as stop:
            is_final = timeout is None and stop.fact.cause is not Cause.MACHINE
            self._summary = stop if is_final else None
            raise
        return self._summary

    def _ask(
        self, method: str, *, is_long: bool = False, timeout: float | None = None, **arguments: Any
    ) -> Any:
        if self._child is None:
            raise Stop("machine_fault", "the referee has gone")
        try:
            with self._device.lease.shared(is_long=is_long):
                usual = _CALLS_PER_REQUEST * self._device.host.settings.timeout
                limit = timeout or usual + self._device.backend.extra_seconds(self._job)
                return self._child.ask(method, timeout=limit, **arguments)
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
