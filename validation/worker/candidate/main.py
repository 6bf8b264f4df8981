"""The candidate's side of the supervisor's calls: it is given inputs and weights, and runs the kernel."""

import contextlib
import functools
import itertools
import pkgutil
from collections.abc import Iterator
from typing import Any

import torch

from ...contract import Fact, Stop, from_json, to_json
from ...contract.protocol import LARGE_BYTES
from ...sandbox import Link
from ..messages import Answer, Assignment, Guarding, Question, Setup
from ..shared import modules, trees
from ..shared.blame import blaming, calling
from ..shared.exchange import Exchange, Unpackable
from ..shared.guard import POISON, Guard
from ..shared.launches import Launches
from ..shared.operators import OperatorTrace
from ..shared.runtime import HAS_TRITON, Runtime, honour_request_for_tf32, unpin_triton
from ..shared.task import MAX_CASES, Task, cases_of
from ..shared.timer import Buffers, Timer
from ..shared.weights import (
    INIT_SEED,
    assign_weights,
    construct,
    has_weights,
    move_model,
    state_of,
    weight_infos,
)
from . import trace
from .burst import burst
from .copying import LastResult, only_copies
from .extensions import Extensions
from .graphs import Graphs
from .integrity import Integrity, check_torch
from .loader import Loader
from .ownership import Ownership, late_threads, slow_threads
from .triton_hooks import GpuHooks


class Candidate:
    def __init__(self, link: Link, assignment: Any) -> None:
        self._assignment = from_json(Assignment, assignment)
        self._job, self._runtime = self._assignment.job, Runtime.start(self._assignment)
        self._task_class: type[Task] = pkgutil.resolve_name(self._assignment.task)
        self._load: Loader = pkgutil.resolve_name(self._assignment.loader)
        self._exchange = Exchange(link, is_referee=False, on_device=not self._runtime.emulation)
        self._launches = Launches(self._job.kernel_source)
        self._extensions = Extensions(link, self._runtime, self._launches)
        self._buffers, self._ownership = Buffers(), Ownership()
        self._suspect: LastResult | None = None
        honour_request_for_tf32(self._job.kernel_code)
        self._runtime.interpret_triton(self._launches)
        self._hooks = None
        if HAS_TRITON and not self._runtime.emulation:
            self._hooks = GpuHooks(link, self._launches, self._job.kernel_source)
        self._graphs = Graphs(self._job.kernel_source)
        self._integrity = Integrity()

    def load(self) -> None:
        modules.write_files(self._job.files)
        with blaming("task_error", self._runtime):
            self._runtime.seed(INIT_SEED)
            self._task = self._task_class.execute(self._job, self._runtime)
        with self._running():
            self._loaded = self._load(self._job, self._task, self._extensions, self._runtime)
        check_torch()

    def instantiate(self, setup: Any, dtype: str | None) -> Any:
        self._runtime.ship(False)
        self._setup = from_json(Setup, setup)
        with self._running():
            self._model = construct(self._loaded.model_class, self._task, self._setup, self._runtime)
        infos = weight_infos(state_of(self._model))
        with self._running():
            move_model(self._model, self._runtime.device, getattr(torch, dtype) if dtype else None)
            self._call = self._loaded.caller(self._model)
        return to_json(infos)

    def set_weights(self, parcel: str) -> bool:
        """Says whether they were copied over the very same values."""
        given, had_them = self._exchange.unpack(parcel), False
        if self._setup.copied:
            had_them = has_weights(self._model, given)
            assign_weights(self._model, given)
        self._ownership.record_weights(self._model, given)
        self._runtime.synchronize()  # the referee is about to write there again
        return had_them

    def missing_modules(self) -> list[str]:
        return modules.missing_imports(self._job.kernel_code)

    def stage(self, question: Any) -> None:
        self._question = from_json(Question, question)
        self._leaves_inputs = False
        self._values: list[Any] = []  # the last ones may hold a block that the referee has outgrown
        values = self._exchange.unpack(self._question.parcel)
        # Those in the GPU's shared memory cannot be written to, and so need no private copy.
        self._values = trees.map_tensors(
            lambda each: each if each.is_cuda else self._runtime.place(each), values
        )

    def leave_inputs(self) -> None:
        self._leaves_inputs = True

    def answer(self, guarding: str, suppress: bool) -> Any:
        try:
            answer = self._answer(Guarding(guarding), suppress)
        except Stop as stop:
            # Guarded buffers cannot be resized or compiled over, which is not the kernel's fault.
            if guarding == Guarding.NONE or stop.code != "runtime_error":
                raise
            answer = None
        answer = answer or self._answer(Guarding.NONE, suppress)
        self._trim_memory()
        return answer

    def search_for_fault(self, case: int) -> None:
        """One call on the task's own inputs, whose output nobody waits for."""
        with blaming("task_error", self._runtime):
            inputs = next(itertools.islice(cases_of(self._task), case, None))
        if libraries := self._runtime.libraries:
            libraries.is_searching = True
        with self._running():
            self._call(*inputs)

    def ever_launches(self) -> bool:
        """On any of the task's own cases. The kernels are counted, and not run."""
        with self._running(suppress=True):
            for inputs in itertools.islice(cases_of(self._task), MAX_CASES):
                self._call(*inputs)
        return self._launches.count > 0

    def copied_operator(self) -> Any:
        """Asked once the output was right with its kernels suppressed. See the supervisor's method."""
        if self._suspect is None:
            return None
        inputs, copies = self._inputs(), False
        with contextlib.suppress(Stop), self._running():  # the noise may lie outside its domain
            copies = only_copies(lambda: self._call(*inputs), self._suspect)
        return self._suspect.operator if copies else ""

    def operations(self) -> Any:
        inputs = self._inputs()
        self._graphs.listener = traced = OperatorTrace(
            trees.tensors([inputs, state_of(self._model)]).values()
        )
        self._seed()
        with self._running(), traced:
            output = self._call(*inputs)
        self._graphs.listener = None
        operations = traced.summary(inputs if self._question.result_is_inputs else output)
        self._ownership.restore_weights()
        return to_json(operations)

    def unpin_triton(self) -> bool:
        """Says whether that changes its kernels."""
        if not unpin_triton():
            return False
        return self._hooks.forget_dots() if self._hooks else "dot" in self._job.kernel_source

    def run_as_shipped(self, is_shipped: bool) -> None:
        self._runtime.ship(is_shipped)

    def burst(self) -> None:
        # The interpreter is too slow for this many launches, and the calls are what counts.
        skip_launches = self._runtime.emulation is not None
        forgiven = (Stop,) if skip_launches else ()
        with contextlib.suppress(*forgiven), self._running(suppress=skip_launches):
            burst(lambda: self._call(*self._inputs()), self._runtime.synchronize, self._runtime.timeout)
        check_torch()
        self._ownership.restore_weights()

    def trace(self) -> Any:
        inputs = self._inputs()
        with self._running():
            activities = trace.record(lambda: self._call(*inputs), self._launches.has_no_hook)
        self._ownership.restore_weights()
        return to_json(trace.interpret(activities, self._launches))

    def retune(self) -> None:
        if self._hooks:
            self._hooks.forget_tuning()

    def stop_tuning(self) -> None:
        if self._hooks:
            self._hooks.tunes = False

    def compile_ahead(self) -> None:
        def call() -> None:
            with self._running():
                self._call(*self._inputs())

        if self._hooks:
            self._hooks.compile_for(call)

    def lap(self, queued: bool, warms: bool) -> Any:
        def reset() -> None:
            if self._question.may_change:  # state that it carries from call to call must be the reference's
                self._ownership.restore_weights()
            self._seed()

        timer = self._timer
        with self._running(check=False):
            self._lap_output, lap = timer.lap(self._call, self._values, queued, reset, warms=warms)
        return to_json(lap)

    def repeat(self, queued: bool) -> Any:
        with self._running(check=False):
            return to_json(self._timer.repeat(self._call, self._values, queued))

    def collect(self) -> Any:
        """The answer of the last lap."""
        self._integrity.check()
        answer = self._report(vars(self).pop("_lap_output"), self._buffers.inputs, [])
        self._trim_memory()
        return answer

    def _inputs(self) -> list[Any]:
        return self._buffers.inputs if self._leaves_inputs else self._buffers.fill(self._values)

    def _trim_memory(self) -> None:
        self._runtime.trim_memory(trees.byte_count(self._values) + self._question.output_bytes)

    @functools.cached_property
    def _timer(self) -> Timer:
        return Timer(self._buffers)

    @contextlib.contextmanager
    def _running(self, *, suppress: bool = False, check: bool = True) -> Iterator[None]:
        self._launches.reset(suppress=suppress)
        try:
            with calling("runtime_error", self._runtime):
                yield
                if self._launches.has_libraries:
                    self._runtime.drop_unread_error()
        finally:
            if check:
                self._integrity.check()

    def _seed(self) -> None:
        if self._question.seed is not None:
            self._runtime.seed(self._question.seed)

    def _answer(self, guarding: Guarding, suppress: bool) -> Any:
        guard = None
        if guarding is not Guarding.NONE:
            # Zeros under suppression too, or a result multiplied by 0 would count as used.
            fill = 0 if suppress or guarding is Guarding.ZEROS else POISON
            everything = self._task_class.makes_own_inputs
            guard = Guard(self._runtime, fill, self._integrity.glance, every_result=everything)
        if guard and guarding is not Guarding.NEW_ONLY:
            if trees.byte_count(self._buffers.inputs) > LARGE_BYTES:
                self._buffers.inputs = []
            names = {id(tensor): name for name, tensor in trees.tensors(self._values).items()}
            inputs = trees.map_tensors(lambda tensor: guard.enclose(tensor, names[id(tensor)]), self._values)
        else:
            inputs = self._inputs()
        last_result = LastResult(self._question.output_bytes) if guard and suppress else None
        self._seed()
        self._runtime.synchronize()
        if libraries := self._runtime.libraries:
            libraries.wants_nan = guarding not in (Guarding.NONE, Guarding.ZEROS)
        with self._running(suppress=suppress), slow_threads():
            with guard or contextlib.nullcontext(), last_result or contextlib.nullcontext():
                output = self._call(*trees.map_tensors(lambda tensor: tensor, inputs))
            findings = late_threads(output, self._launches, self._runtime)
        findings += guard.overruns() if guard else []
        findings += libraries.findings() if libraries else []
        if last_result and (stand_in := last_result.stand_in(output)) is not None:
            output, self._suspect = stand_in, last_result
        return self._report(output, inputs, findings, guarded=guard is not None, hold=True)

    def _report(
        self, output: Any, inputs: Any, findings: list[Fact], *, guarded: bool = False, hold: bool = False
    ) -> Any:
        question = self._question
        try:
            parcel = self._exchange.pack(inputs if question.result_is_inputs else output)
        except Unpackable as error:
            raise Stop("wrong_structure", f"it returned {error}") from None
        findings += self._ownership.misuse(question, self._values, inputs, output, hold=hold)
        launches, is_ported = self._launches, bool(self._hooks and self._hooks.dropped_options)
        answer = Answer(parcel, launches.count, tuple(findings), launches.refusal, guarded, is_ported)
        return to_json(answer)
