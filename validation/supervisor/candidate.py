"""The handle on a kernel's process. Nothing that it says is taken on trust."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any, Self

from ..backends.base import DeviceContext
from ..compiling.request import Build, BuildRequest
from ..contract import RULES, Job, Stop, to_json
from ..conventions import CONVENTIONS
from ..sandbox import Child, ChildFailure
from ..worker.messages import (
    Answer,
    Guarding,
    Lap,
    Operations,
    Question,
    Repeats,
    Setup,
    Trace,
    WeightInfo,
    Weights,
)
from .workers import Builds, CompileClock, Mailbox, assignment, untrusted

_ROLE = "validation.worker.candidate.main:Candidate"
_MOST_BUILDS = 8
_TRACE_ATTEMPTS = 3


class CandidateHandle:
    def __init__(self, device: DeviceContext, job: Job, mailbox: Mailbox, builds: Builds) -> None:
        self._device, self._job, self._mailbox, self._builds = device, job, mailbox, builds
        self._child: Child | None = None
        self._compile_clock = CompileClock()
        self.compiles = 0  # that it has waited for, one after another
        self.timeout = device.host.settings.timeout + device.backend.extra_seconds(job)
        self.built: dict[BuildRequest, Build] = {}
        self.sandbox: tuple[str, ...] = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def use_task(self, reference_code: str) -> None:
        if reference_code != self._job.reference_code:
            self.close()
            self._job = dataclasses.replace(self._job, reference_code=reference_code)

    def instantiate(self, setup: Setup, dtype: str | None = None) -> list[WeightInfo]:
        """Makes a new model, in a new process if the last one has gone."""
        if self._child is None:
            self._start()
        infos = self._ask("instantiate", setup=to_json(setup), dtype=dtype)
        return [untrusted(WeightInfo, info) for info in (infos if isinstance(infos, list) else [infos])]

    def set_weights(self, weights: Weights) -> bool:
        """Says whether they were copied over the very same values. A lie only costs it a second chance."""
        return bool(self._ask("set_weights", reads_parcel=True, parcel=weights.parcel))

    def stage(self, question: Question) -> None:
        self._ask("stage", reads_parcel=True, question=to_json(question))

    def leave_inputs(self) -> None:
        """Until the next question, unguarded calls get the last call's tensors, untouched."""
        self._ask("leave_inputs")

    def answer(self, guarding: Guarding, *, suppress: bool = False) -> Answer:
        return self._checked(self._ask("answer", guarding=guarding, suppress=suppress))

    def search_for_fault(self, case: int) -> None:
        """Always raises, unless the call ends in time and without a fault."""
        self._ask("search_for_fault", case=case)

    def ever_launches(self, cases: int) -> bool:
        return bool(self._ask("ever_launches", calls=cases))

    def copied_operator(self) -> str | None:
        """The PyTorch operator whose result its kernels copy; empty if they work on it, None if unused."""
        operator = self._ask("copied_operator")
        return None if operator is None else f"{operator!s:.80}"

    def operations(self) -> Operations:
        return untrusted(Operations, self._ask("operations"))

    def unpin_triton(self) -> bool:
        """Gives tl.dot its own default precision back, for good. Says whether that changes its kernels."""
        return bool(self._ask("unpin_triton"))

    def run_as_shipped(self) -> None:
        self._ask("run_as_shipped", is_shipped=True)

    def check_strictly(self) -> None:
        self._ask("run_as_shipped", is_shipped=False)

    def burst(self) -> None:
        self._ask("burst")

    def trace(self) -> Trace:
        for _ in range(_TRACE_ATTEMPTS):
            if trace := self._ask("trace"):
                return untrusted(Trace, trace)
        raise Stop("machine_fault", "the profiler keeps dropping events")

    def retune(self) -> None:
        self._ask("retune")

    def stop_tuning(self) -> None:
        """For a new shape, an autotuner then takes its last choice, and compiles nothing else."""
        self._ask("stop_tuning")

    def compile_ahead(self) -> None:
        """For the staged question. No kernel runs, so the model may be left with nonsense in it."""
        self._ask("compile_ahead")

    def lap(self, *, queued: bool, warms: bool) -> Lap:
        return untrusted(Lap, self._ask("lap", queued=queued, warms=warms))

    def repeat(self, *, queued: bool) -> Repeats:
        return untrusted(Repeats, self._ask("repeat", queued=queued))

    def collect(self) -> Answer:
        return self._checked(self._ask("collect"))

    def missing_modules(self) -> str:
        return ", ".join(map(str, self._ask("missing_modules") or ()))

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """So that nothing it left running can slow the baseline down."""
        assert self._child
        self._child.pause()
        try:
            yield
        finally:
            self._child.resume()

    def close(self) -> None:
        if self._child:
            with self._device.lease.shared():
                self._child.close()
        self._child = None

    def _start(self) -> None:
        device, job = self._device, CONVENTIONS[self._job.convention].for_candidate(self._job)
        arguments = {"assignment": assignment(job, device.backend.runtime, self.timeout)}
        self._child = device.start_worker(_ROLE, self._job, arguments, self._mailbox.memory)
        self.sandbox = self._child.means
        self._ask("load")

    def _ask(
        self,
        method: str,
        *,
        calls: int = 1,
        reads_parcel: bool = False,
        **arguments: Any,
    ) -> Any:
        assert self._child
        notices = {"compiling": self._await_compile, "build": self._build}
        if reads_parcel:
            self._mailbox.enclose(self._child, is_referee=False)
        try:
            with self._device.lease.shared(self._child):
                return self._child.ask(method, timeout=calls * self.timeout, notices=notices, **arguments)
        except ChildFailure as failure:
            self.close()
            raise failure.as_stop() from None

    def _await_compile(self, notice: dict[str, Any]) -> dict[str, Any]:
        assert self._child
        self.compiles += 1
        with self._device.lease.given_up():
            return self._compile_clock.await_compile(self._child)

    def _build(self, notice: dict[str, Any]) -> dict[str, Any]:
        request = untrusted(BuildRequest, notice.get("request"))
        if len(self.built.keys() | {request}) > _MOST_BUILDS:
            raise Stop("unsupported", f"it builds more than {_MOST_BUILDS} extensions")
        (build,) = self._builds.get([request])
        return {"build": to_json(self.built.setdefault(request, build))}

    def _checked(self, fields: Any) -> Answer:
        assert self._child
        self._mailbox.collect(self._child, is_referee=False)
        answer = untrusted(Answer, fields)
        if any(fact.code not in RULES for fact in answer.findings):
            raise Stop("tampering", "it forged a finding")
        return answer
