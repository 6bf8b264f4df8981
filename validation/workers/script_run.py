"""Runs the test of a TritonBench file on some code, under a seed of ours."""

import ast
import importlib
import numbers
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from .runtime import Runtime, differentiating

_RESULT = "result_gold"
_DRAWS = re.compile(r"rand\w*|(?:normal|uniform|bernoulli|exponential)_?|multinomial|choice|shuffle")
_SEEDS = re.compile(r"(?:manual_)?seed(?:_all)?")
# Tests rely on the reference's imports, which other code need not share.
_USUAL_IMPORTS = {"math": "math", "torch": "torch", "triton": "triton", "tl": "triton.language"}
_SEED_STRIDE = 1_000_003


class ScriptTest:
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
