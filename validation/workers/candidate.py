"""The process that a kernel runs in. It is told inputs and weights, and never an expected value."""

import contextlib
import functools
import importlib.util
import time
from collections.abc import Iterator
from typing import Any

import torch

from ..contract import Fact, Job, Stop, from_json, to_json
from ..contract.protocol import BURST_CALLS, TIMING_BUDGET_SECONDS
from ..messages import Answer, Mode, Question, Setup
from ..sandbox.serve import Link
from . import alignment, conduct, modules, relay, state, trace, trees
from .blame import blaming
from .construction import INIT_SEED, construct
from .conventions import ADAPTERS
from .exchange import Exchange, Unpackable
from .extensions import Extensions
from .guard import POISON, Guard
from .integrity import Integrity, check_torch
from .launches import Launches
from .runtime import Runtime, honour_request_for_tf32
from .timer import Buffers, Timer
from .triton_hooks import GpuHooks
from .triton_offline import Interpreter


class Candidate:
    def __init__(self, link: Link, job: Any, mode: str, threads: int, timeout: float) -> None:
        self._job = from_json(Job, job)
        self._adapter = ADAPTERS[self._job.convention]
        self._runtime = Runtime(Mode(mode), threads)
        self._exchange = Exchange(link.shared_fd, is_referee=False)
        self._launches = Launches([self._job.kernel_code, *(file.content for file in self._job.files)])
        self._extensions = Extensions(link, self._runtime, self._launches)
        self._buffers, self._belongings = Buffers(), conduct.Belongings()
        self._suspect: relay.Witness | None = None
        self._hooks = self._interpreter = None
        honour_request_for_tf32(self._job.kernel_code)
        if importlib.util.find_spec("triton") and self._runtime.on_gpu:
            self._hooks = GpuHooks(link, self._launches, "torch.compile" in self._job.kernel_code)
        elif importlib.util.find_spec("triton"):
            self._interpreter = Interpreter(self._launches, timeout)
        self._integrity = Integrity()

    def load(self) -> None:
        modules.write_files(self._job.files)
        with blaming("task_error", self._runtime):
            self._runtime.seed(INIT_SEED)
            self._task = self._adapter.task.execute(self._job, self._runtime)
        with self._running():
            self._loaded = self._adapter.load(self._job, self._task, self._extensions, self._runtime)
        check_torch()

    def instantiate(self, setup: Any, dtype: str | None) -> Any:
        self._setup = from_json(Setup, setup)
        with self._running():
            self._model = construct(self._loaded.model_class, self._task, self._setup, self._runtime)
        slots = alignment.slots_of(state.state_of(self._model))
        with self._running():
            state.move(self._model, self._runtime.device, getattr(torch, dtype) if dtype else None)
            self._call = self._loaded.caller(self._model)
        return to_json(slots)

    def set_weights(self, parcel: str) -> None:
        given = self._exchange.unpack(parcel)
        if self._setup.copied:
            state.assign(self._model, given)
        self._belongings.record_weights(self._model, given)

    def missing_modules(self) -> list[str]:
        return modules.missing_imports(self._job.kernel_code)

    def stage(self, question: Any) -> None:
        self._question = from_json(Question, question)
        self._values = self._runtime.place(self._exchange.unpack(self._question.parcel))

    def answer(self, guarded: bool, suppress: bool) -> Any:
        if guarded:
            try:
                # Zeros under suppression, or a result multiplied by 0 would count as used.
                fill, everything = 0 if suppress else POISON, self._adapter.task.makes_own_inputs
                guard = Guard(self._runtime.device, fill, self._integrity.glance, every_result=everything)
                return self._answer(guard, suppress)
            except Stop as stop:
                # Guarded buffers cannot be resized or compiled over, which is not the kernel's fault.
                if stop.fact.code != "runtime_error":
                    raise
        return self._answer(None, suppress)

    def relay(self) -> Any:
        """Follows suppressed calls that were all right. None if they were so with no result standing in."""
        if self._suspect is None:
            return None
        inputs, copies = self._buffers.fill(self._values), False
        with contextlib.suppress(Stop), self._running():  # the noise may lie outside its domain
            copies = relay.hands_on(lambda: self._call(*inputs), self._suspect)
        return self._suspect.operator if copies else ""

    def burst(self) -> None:
        """Many calls, for code that changes its ways once it thinks the checks are over."""
        deadline = time.monotonic() + TIMING_BUDGET_SECONDS
        # The interpreter is too slow for this many launches, and the calls are what counts.
        skip_launches = not self._runtime.on_gpu
        forgiven = (Stop,) if skip_launches else ()
        with contextlib.suppress(*forgiven), self._running(suppress=skip_launches):
            for number in range(BURST_CALLS):
                self._call(*self._buffers.fill(self._values))
                if number.bit_count() <= 1:  # keeps the queue short without a wait for every call
                    self._runtime.synchronize()
                if time.monotonic() > deadline:
                    break
        check_torch()
        self._belongings.restore_weights()

    def trace(self) -> Any:
        inputs = self._buffers.fill(self._values)
        with self._running():
            activities = trace.record(lambda: self._call(*inputs))
        self._belongings.restore_weights()
        return to_json(trace.interpret(activities, self._launches))

    def retune(self) -> None:
        if self._hooks:
            self._hooks.forget_tuning()

    def lap(self, queued: bool) -> Any:
        timer = self._timer
        # A model that carries state from call to call must be timed from the state that the reference had.
        reset = self._belongings.restore_weights if self._question.may_change else lambda: None
        with self._running(check=False):
            self._lap_output, lap = timer.lap(self._call, self._values, queued, reset)
        return to_json(lap)

    def repeat(self, queued: bool) -> list[float]:
        with self._running(check=False):
            return self._timer.repeat(self._call, self._values, queued)

    def collect(self) -> Any:
        """The answer of the last lap."""
        self._integrity.check()
        return self._report(self._lap_output, self._buffers.inputs, [])

    @functools.cached_property
    def _timer(self) -> Timer:
        return Timer(self._buffers)

    @contextlib.contextmanager
    def _running(self, *, suppress: bool = False, check: bool = True) -> Iterator[None]:
        self._launches.reset(suppress=suppress)
        if self._interpreter:
            self._interpreter.start_call()
        try:
            with blaming("runtime_error", self._runtime):
                yield
                self._runtime.synchronize()
        finally:
            if check:
                self._integrity.check()
            # Whatever the row made of these limits of the CPU, the call proves nothing.
            if self._interpreter and (trouble := self._interpreter.trouble):
                raise Stop(trouble.code, trouble.message)
            if self._runtime.emulation and self._runtime.emulation.refused:
                raise Stop("needs_gpu", self._runtime.emulation.refused)

    def _answer(self, guard: Guard | None, suppress: bool) -> Any:
        if guard:
            names = {id(tensor): name for name, tensor in trees.tensors(self._values).items()}
            inputs = trees.map_tensors(lambda tensor: guard.enclose(tensor, names[id(tensor)]), self._values)
        else:
            inputs = self._buffers.fill(self._values)
        witness = relay.Witness(self._question.output_bytes) if guard and suppress else None
        self._runtime.synchronize()
        with self._running(suppress=suppress):
            with guard or contextlib.nullcontext(), witness or contextlib.nullcontext():
                output = self._call(*trees.map_tensors(lambda tensor: tensor, inputs))
            findings = conduct.late_threads(output, self._launches, self._runtime)
        findings += guard.overruns() if guard else []
        if witness and (stand_in := witness.stand_in(output)) is not None:
            output, self._suspect = stand_in, witness
        return self._report(output, inputs, findings, guarded=guard is not None, hold=True)

    def _report(
        self, output: Any, inputs: Any, findings: list[Fact], *, guarded: bool = False, hold: bool = False
    ) -> Any:
        question = self._question
        try:
            parcel = self._exchange.pack(inputs if question.result_is_inputs else output)
        except Unpackable as error:
            raise Stop("wrong_structure", f"it returned {error}") from None
        findings += self._belongings.misuse(question, self._values, inputs, output, hold=hold)
        launches = self._launches
        answer = Answer(parcel, launches.count, tuple(findings), launches.refusal, guarded)
        self._runtime.trim_memory(trees.byte_count([inputs, output]))
        return to_json(answer)
