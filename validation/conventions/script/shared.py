"""The model is the test, its one input is a seed, and its output is `result_gold`."""

import ast
import importlib
import numbers
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import nn

from ...contract import Job, Stop
from ...contract.protocol import ERROR_FLOOR, ERROR_MULTIPLE
from ...worker.shared import modules
from ...worker.shared.interpreter import Interpreter
from ...worker.shared.launches import Launches
from ...worker.shared.modules import explain
from ...worker.shared.runtime import Runtime, differentiating, honour_request_for_tf32
from ...worker.shared.task import Task
from . import Script

_RESULT = "result_gold"
_DRAWS = re.compile(r"rand\w*|(?:normal|uniform|bernoulli|exponential)_?|multinomial|choice|shuffle")
_SEEDS = re.compile(r"(?:manual_)?seed(?:_all)?")
# Tests rely on the reference's imports, which other code need not share.
_USUAL_IMPORTS = {"math": "math", "torch": "torch", "triton": "triton", "tl": "triton.language"}
_SEED_STRIDE = 1_000_003
_COARSE_TYPES = {"bfloat16": r"bfloat16", "float16": r"float16|\.half\b|allow_tf32\s*=\s*True|['\"]tf32"}


class ScriptTest:
    """The test of a TritonBench file, run on some code under a seed of ours."""

    def __init__(self, test: str, module: ModuleType, runtime: Runtime) -> None:
        self.path = Path.cwd() / "script_test.py"
        self.path.write_text(test, errors="replace")  # for the kernels that a test defines
        tree = ast.fix_missing_locations(_Rewriter().visit(ast.parse(self.path.read_bytes(), self.path)))
        self._code, self._names, self._runtime = compile(tree, self.path, "exec"), vars(module), runtime
        for name, path in _USUAL_IMPORTS.items():
            self._names.setdefault(name, importlib.import_module(path))
        self._names["print"] = lambda *values, **options: None  # it would wait for the GPU, and be timed
        self._rebound = {name: self._names[name] for name in self._code.co_names if name in self._names}

    def run(self, seed: int) -> dict[str, Any]:
        self._names.update(self._rebound, __draws__=_Draws(seed, self._runtime))
        with differentiating():
            exec(self._code, self._names)
        results = [name for name in self._code.co_names if name.startswith(_RESULT) and name in self._names]
        return {name: _plain(self._names.pop(name)) for name in results}


class _Draws:
    """Seeds each of the test's draws, so that code which draws numbers too does not shift later inputs."""

    def __init__(self, seed: int, runtime: Runtime) -> None:
        self._seed, self._runtime = seed, runtime
        runtime.seed(self.restart(0))

    def restart(self, own_seed: int) -> int:
        """Where the test seeds itself twice alike, it still draws alike."""
        self._next = ((self._seed * _SEED_STRIDE + own_seed) * _SEED_STRIDE) % 2**31
        return self._next

    def draw(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        self._next += 1
        self._runtime.seed(self._next)
        return function(*arguments, **options)


class _Rewriter(ast.NodeTransformer):
    """Routes draws and seeds through `_Draws`, and runs the test as the main program."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        is_name = node.id == "__name__" and isinstance(node.ctx, ast.Load)
        return ast.Constant("__main__") if is_name else node

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        name = node.func.attr if isinstance(node.func, ast.Attribute) else ""
        if _DRAWS.fullmatch(name):
            node.func, node.args = _method("draw"), [node.func, *node.args]
        elif _SEEDS.fullmatch(name) and len(node.args) == 1:
            node.args = [ast.Call(_method("restart"), node.args, [])]
        return node


def _method(name: str) -> ast.expr:
    return ast.Attribute(ast.Name("__draws__", ast.Load()), name, ast.Load())


def _plain(value: Any) -> Any:
    """Of an object that cannot be compared, only the kind is."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, torch.Tensor):
        return value.detach()
    if type(value).__module__ == "numpy":
        return torch.tensor(value)
    if isinstance(value, torch.dtype):
        return str(value)
    return value if isinstance(value, numbers.Real | str | None) else type(value).__name__


class ScriptTask(Task):
    runs_in_fp64 = False
    makes_own_inputs = True

    def __init__(self, job: Job, runtime: Runtime) -> None:
        honour_request_for_tf32(job.reference_code)
        runtime.interpret_triton(Launches())
        super().__init__(job, runtime)
        self.model_class = _reference_model(self.module.test, runtime.interpreter)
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
                if limitation := interpreter.limitation:
                    raise Stop(limitation.code, f"the reference: {limitation.message}")

    return Model
