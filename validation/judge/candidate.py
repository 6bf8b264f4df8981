"""The supervisor's side of a kernel's process. Nothing that it says is taken on trust."""

import contextlib
import time
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any, Self, TypeVar

from ..compiling.request import Build, BuildRequest
from ..contract import RULES, DecodeError, Job, Stop, from_json, to_json
from ..conventions import without_rivals
from ..messages import Answer, Lap, Question, Repeats, Setup, Slot, Trace, Weights
from ..sandbox import Child, ChildFailure, Limits
from .bench import Bench

T = TypeVar("T")

_COMPILE_SECONDS = 600.0  # for all of a job's Triton and Inductor compiles
_MOST_BUILDS = 8
_TRACE_ATTEMPTS = 3
_FAILURES = {"timeout": "timeout", "died": "crash", "limit": "resource_limit", "error": "machine_fault"}


class Deferred(Exception):
    """The job needs a build that is not ready. It starts again once it is, and holds nothing meanwhile."""

    def __init__(self, build: Future[Build]) -> None:
        self.build = build


class Candidate:
    def __init__(self, bench: Bench, job: Job, exchange: int) -> None:
        self._bench, self._job, self._exchange = bench, job, exchange
        self._child: Child | None = None
        self._compile_seconds = _COMPILE_SECONDS
        self.timeout = bench.settings.timeout
        self.builds: dict[BuildRequest, Build] = {}
        self.sandbox: tuple[str, ...] = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.dismiss()

    def instantiate(self, setup: Setup, dtype: str | None = None) -> list[Slot]:
        """Makes a new model, in a new process if the last one has gone."""
        if is_new := self._child is None:
            self._start()
        slots = self._ask("instantiate", is_long=is_new, setup=to_json(setup), dtype=dtype)
        return [self._decode(Slot, slot) for slot in (slots if isinstance(slots, list) else [slots])]

    def set_weights(self, weights: Weights) -> None:
        self._ask("set_weights", parcel=weights.parcel)

    def stage(self, question: Question) -> None:
        self._ask("stage", question=to_json(question))

    def answer(self, *, guarded: bool, suppress: bool = False) -> Answer:
        return self._checked(self._ask("answer", guarded=guarded, suppress=suppress))

    def relayed_operator(self) -> str | None:
        """The PyTorch operator whose result its kernels copy; empty if they work on it, None if unused."""
        operator = self._ask("relay")
        return None if operator is None else f"{operator!s:.80}"

    def burst(self) -> None:
        self._ask("burst")

    def trace(self) -> Trace:
        for _ in range(_TRACE_ATTEMPTS):
            if trace := self._ask("trace"):
                return self._decode(Trace, trace)
        raise Stop("machine_fault", "the profiler keeps dropping events")

    def retune(self) -> None:
        self._ask("retune")

    def lap(self, *, queued: bool) -> Lap:
        return self._decode(Lap, self._ask("lap", queued=queued))

    def repeat(self, *, queued: bool) -> tuple[float, ...]:
        return self._decode(Repeats, {"milliseconds": self._ask("repeat", queued=queued)}).milliseconds

    def collect(self) -> Answer:
        return self._checked(self._ask("collect"))

    def missing_modules(self) -> str:
        return ", ".join(map(str, self._ask("missing_modules") or ()))

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """So that nothing it left running can slow its opponent down."""
        assert self._child
        self._child.pause()
        try:
            yield
        finally:
            self._child.resume()

    def dismiss(self) -> None:
        if self._child:
            with self._bench.lease.shared():
                self._child.close()
        self._child = None

    def _start(self) -> None:
        bench = self._bench
        job = to_json(without_rivals(self._job))
        self._child = bench.server.spawn(
            "validation.workers.candidate:Candidate",
            Limits(memory_gb=bench.settings.memory_gb),
            readable=[bench.builder.folder] if bench.builder else [],
            arguments={"job": job, "mode": bench.mode, "threads": bench.threads, "timeout": self.timeout},
            environment=bench.variables_for(self._job),
            shared_fd=self._exchange,
        )
        self.sandbox = self._child.means
        self._ask("load")

    def _ask(self, method: str, *, is_long: bool = False, **arguments: Any) -> Any:
        assert self._child
        try:
            with self._bench.lease.shared(is_long=is_long):
                self._child.send({"method": method, "arguments": arguments}, self.timeout)
                return self._await_result(self._child)
        except ChildFailure as failure:
            self.dismiss()
            raise Stop(_FAILURES[failure.kind], failure.message) from None

    def _await_result(self, child: Child) -> Any:
        remaining = self.timeout
        while True:
            started = time.monotonic()
            try:
                message = child.receive(remaining)
            except ChildFailure as failure:
                late = ChildFailure("timeout", f"a call did not return within {self.timeout:g} s")
                raise (late if failure.kind == "timeout" else failure) from None
            remaining -= time.monotonic() - started
            match message:
                case {"notice": "compiling"}:
                    self._await_compile(child)
                case {"notice": "build", "request": request}:
                    child.send({"build": to_json(self._build(request))}, self.timeout)
                case _:
                    return message.get("result")

    def _await_compile(self, child: Child) -> None:
        with self._bench.lease.stepping_off():
            started = time.monotonic()
            child.send({}, self.timeout)
            child.receive(self._compile_seconds)
            self._compile_seconds -= time.monotonic() - started
        child.send({}, self.timeout)

    def _build(self, fields: Any) -> Build:
        request = self._decode(BuildRequest, fields)
        if self._bench.builder is None or len(self.builds.keys() | {request}) > _MOST_BUILDS:
            raise Stop("unsupported", f"it builds more than {_MOST_BUILDS} extensions")
        (future,) = self._bench.builder.submit([request])
        if not future.done():
            raise Deferred(future)
        return self.builds.setdefault(request, future.result())

    def _checked(self, fields: Any) -> Answer:
        answer = self._decode(Answer, fields)
        if any(fact.code not in RULES for fact in answer.findings):
            raise Stop("tampering", "it forged a finding")
        return answer

    def _decode(self, kind: type[T], fields: Any) -> T:
        try:
            return from_json(kind, fields)
        except DecodeError as error:
            raise Stop("tampering", f"it wrote to the harness's channel: {error}") from None
