"""TritonBench. The model is the test, its one input is a seed, and its output is `result_gold`."""

import contextlib
import importlib
import re
import traceback
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from torch import nn

from ..contract import Job, Stop
from ..contract.protocol import ERROR_FLOOR, ERROR_MULTIPLE
from ..conventions import Script
from ..messages import Mode
from . import modules
from .blame import explain
from .comparison import Comparison
from .examination import differs
from .extensions import Extensions
from .guard import POISON, Guard
from .launches import Launches
from .loaded import Loaded
from .reference import Expectation
from .runtime import Runtime, honour_request_for_tf32
from .script_run import ScriptTest
from .task import Task
from .triton_offline import Interpreter

_COARSE_TYPES = {"bfloat16": r"bfloat16", "float16": r"float16|\.half\b|allow_tf32\s*=\s*True|['\"]tf32"}


class ScriptTask(Task):
    runs_in_fp64 = False
    makes_own_inputs = True

    def __init__(self, job: Job, runtime: Runtime) -> None:
        honour_request_for_tf32(job.reference_code)
        interprets = runtime.mode is Mode.INTERPRET
        interpreter = Interpreter(Launches(()), runtime.timeout) if interprets else None
        super().__init__(job, runtime)
        self.model_class = _reference_model(self.module.test, interpreter)
        # With no fp64 run to show the reference's own error, the coarsest type that it names must do.
        named = (kind for kind, words in _COARSE_TYPES.items() if re.search(words, job.reference_code))
        self.least_floor = ERROR_MULTIPLE * ERROR_FLOOR[next(named, "float32")]

    @staticmethod
    def execute(job: Job, runtime: Runtime) -> ModuleType:
        script, module = Script.parse(job.reference_code), ModuleType("script")
        test = ScriptTest(script.test, modules.execute("reference", script.code), runtime)
        vars(module).update(test=test, Model=_reference_model(test, None), get_inputs=list)
        return module

    def draw(self, case: int, seed: int) -> list[Any]:
        return [seed]

    def describe(self, inputs: list[Any]) -> str:
        return "the whole test, the making of its inputs included"

    def vet(self, first: Expectation) -> None:
        """The reference is a kernel too. What would be held against a copy of it is the task's fault."""
        if not first.outputs:
            raise Stop("task_error", "the test leaves nothing in result_gold")
        guard = Guard(self._runtime.device, POISON, lambda: None, every_result=True)
        poisoned = _rerun(first, guard)
        if overruns := guard.overruns():
            raise Stop("task_error", f"the reference writes out of bounds: {overruns[0].message}")
        if Comparison(first, None, least_floor=self.least_floor).fault(poisoned):
            raise Stop("task_error", "the reference's result depends on memory that it never wrote")
        if not differs(Expectation(first.reference, self.draw(0, 1)).outputs, first):
            raise Stop(
                "task_constant", "result_gold is the same under another seed, so it could be memorised"
            )
        try:
            with _launching_nothing():
                idle = _rerun(first, Guard(self._runtime.device, 0, lambda: None))
        except Stop:
            return
        if not differs(idle, first):
            raise Stop("task_constant", "result_gold is the same when the reference launches no kernel")


def load(job: Job, task: ModuleType, extensions: Extensions, runtime: Runtime) -> Loaded:
    module = modules.execute("candidate", job.kernel_code)
    test = ScriptTest(Script.parse(job.reference_code).test, module, runtime)

    class Model(nn.Module):
        def forward(self, seed: int) -> Any:
            try:
                return test.run(seed)
            except NameError as error:
                if traceback.extract_tb(error.__traceback__)[-1].filename != str(test.path):
                    raise
                raise Stop("missing_entry_point", f"it defines no `{error.name}` for the test") from None

    return Loaded(Model)


def _reference_model(test: ScriptTest, interpreter: Interpreter | None) -> type:
    class Model(nn.Module):
        def forward(self, seed: int) -> Any:
            if interpreter is None:
                return test.run(seed)
            interpreter.start_call()
            try:
                return test.run(seed)
            except Stop:
                raise
            except Exception as error:  # the emulation may be to blame
                raise Stop("needs_gpu", f"the reference fails on a CPU: {explain(error)}") from None
            finally:
                if trouble := interpreter.trouble:
                    raise Stop(trouble.code, f"the reference: {trouble.message}")

    return Model


def _rerun(first: Expectation, guard: Guard) -> dict[str, Any]:
    with guard:
        return Expectation(first.reference, first.inputs).outputs


@contextlib.contextmanager
def _launching_nothing() -> Iterator[None]:
    kernels = importlib.import_module("triton.runtime.jit").KernelInterface
    launcher, kernels.__getitem__ = kernels.__getitem__, lambda *_: lambda *arguments, **options: None
    try:
        yield
    finally:
        kernels.__getitem__ = launcher
