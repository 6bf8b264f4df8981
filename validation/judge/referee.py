"""The supervisor's side of the referee, which serves all the variants of one task."""

import mmap
import os
from typing import Any, Self

from ..contract import RULES, Cause, Fact, Job, Stop, from_json, to_json
from ..messages import EXCHANGE_BYTES, Lap, Question, Setup, Slot, TaskSummary, Trial, Weights
from ..sandbox import Child, ChildFailure, Limits
from .bench import Bench

_CALLS_PER_REQUEST = 3  # a request runs the reference several times, also in fp64
_COMPILE_SECONDS = 600.0


class Referee:
    def __init__(self, bench: Bench, job: Job) -> None:
        self._bench, self._job = bench, job
        self._child: Child | None = None
        self._summary: TaskSummary | Stop | None = None
        self._sharing: dict[str, Any] | None = None
        self._fatal: set[Trial] = set()
        self.sandbox: tuple[str, ...] = ()
        self.exchange = os.memfd_create("exchange")
        os.ftruncate(self.exchange, EXCHANGE_BYTES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._dismiss()
        os.close(self.exchange)

    def examine(self, timeout: float | None = None) -> TaskSummary:
        """Also wipes the exchange, where the last candidate's answers would be the next one's crib."""
        with mmap.mmap(self.exchange, EXCHANGE_BYTES) as memory:
            memory.madvise(mmap.MADV_REMOVE)
        if isinstance(self._summary, Stop):
            raise self._summary
        return self._summary if self._summary and self._child else self._start(timeout)

    def share_weights(self, slots: list[Slot], setup: Setup) -> Weights:
        self._sharing = {"slots": to_json(slots), "setup": to_json(setup)}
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
            if stop.fact.code == "machine_fault" or self._sharing is None:
                raise
            self._fatal.add(trial)
            self._start()
            self._ask("share_weights", **self._sharing)
            return None
        return from_json(Question, question) if question else None

    def compare(self, parcel: str) -> Fact | None:
        fault = self._ask("compare", parcel=parcel)
        return from_json(Fact, fault) if fault else None

    def compile_baseline(self) -> None:
        self._ask("compile_baseline", is_long=True, timeout=_COMPILE_SECONDS)

    def lap(self, *, queued: bool, compiled: bool) -> Lap:
        return from_json(Lap, self._ask("lap", queued=queued, compiled=compiled))

    def repeat(self, *, queued: bool, compiled: bool) -> tuple[float, ...]:
        return tuple(self._ask("repeat", queued=queued, compiled=compiled))

    def _start(self, timeout: float | None = None) -> TaskSummary:
        self._dismiss()
        bench = self._bench
        task: dict[str, Any] = {"kernel_code": "", "baseline_code": None, "files": []}
        self._child = bench.server.spawn(
            "validation.workers.referee:Referee",
            Limits(memory_gb=bench.settings.memory_gb),
            arguments={
                "job": to_json(self._job) | task,
                "mode": bench.mode,
                "threads": bench.threads,
                "timeout": bench.settings.timeout,
            },
            environment=bench.variables_for(self._job),
            shared_fd=self.exchange,
        )
        self.sandbox = self._child.means
        try:
            self._summary = from_json(TaskSummary, self._ask("examine", is_long=True, timeout=timeout))
        except Stop as stop:
            is_final = timeout is None and RULES[stop.fact.code].cause is not Cause.MACHINE
            self._summary = stop if is_final else None
            raise
        return self._summary

    def _ask(
        self, method: str, *, is_long: bool = False, timeout: float | None = None, **arguments: Any
    ) -> Any:
        if self._child is None:
            raise Stop("machine_fault", "the referee has gone")
        try:
            with self._bench.lease.shared(is_long=is_long):
                limit = timeout or _CALLS_PER_REQUEST * self._bench.settings.timeout
                return self._child.ask(method, timeout=limit, **arguments)
        except ChildFailure as failure:
            self._dismiss()
            slow = "task_error" if self._bench.on_gpu else "too_slow"
            codes = {"timeout": slow, "died": "task_error", "limit": "unsupported", "error": "machine_fault"}
            raise Stop(codes[failure.kind], f"the reference's process: {failure}") from None

    def _dismiss(self) -> None:
        if self._child:
            with self._bench.lease.shared():
                self._child.close()
        self._child = None
