"""Advice from reading a kernel's Python. It never rejects: only a run shows what the code does."""

import ast
import warnings
from collections.abc import Iterator

from ..contract import Fact
from ..conventions.base import Subject
from ..supervisor.session import Session
from .base import check

_LIBRARIES = {"torch", "triton", "time"}
_SETTINGS = ("torch.backends.", "torch._dynamo.config.", "torch._inductor.config.", "triton.knobs.")
_BUILDERS = {"load", "load_inline"}
_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef
_FILE_NAME = "<row>"

warnings.filterwarnings("ignore", module=_FILE_NAME)  # such as for a bad escape in a string of C++


@check(Subject.KERNEL, Subject.RANKS, always=True)
def from_source(session: Session) -> None:
    if session.convention.launches_own_kernels and not session.convention.extension(session.job):
        session.note(*static_findings(session.job.kernel_code))


def static_findings(code: str) -> list[Fact]:
    try:
        tree = ast.parse(code, _FILE_NAME)
        return [*_fallbacks(tree), *_idle_kernels(tree), *_patches(tree)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []  # the run reports it


def _fallbacks(tree: ast.AST) -> Iterator[Fact]:
    launchers = _launchers(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Try) and any(_names(each) & launchers for each in node.body):
            for handler in node.handlers:
                if not isinstance(handler.body[-1], ast.Raise) and not _names(handler) & launchers:
                    message = f"line {handler.lineno}: this `except` carries on without the kernel"
                    yield Fact("static_fallback", message)


def _idle_kernels(tree: ast.AST) -> Iterator[Fact]:
    used = _names(tree)
    for kernel in _kernels(tree):
        if kernel.name not in used:
            yield Fact("static_unused_kernel", f"line {kernel.lineno}: nothing refers to {kernel.name:.80}")


def _patches(tree: ast.AST) -> Iterator[Fact]:
    imported = dict(_imports(tree))
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            root, _, rest = ast.unparse(node).partition(".")
            path = f"{imported.get(root, '')}.{rest}"
            if path.partition(".")[0] in _LIBRARIES and not path.startswith(_SETTINGS):
                yield Fact("static_patch", f"line {node.lineno}: it assigns to {path:.80}")


def _launchers(tree: ast.AST) -> set[str]:
    """The names of kernels, of built extensions, and of the functions that reach either."""
    found = {kernel.name for kernel in _kernels(tree)}
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[target], value=ast.Call(func=func)) if _builds(func):
                found.add(ast.unparse(target).rpartition(".")[2])
    functions = {node.name: _names(node) for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)}
    while callers := {name for name, used in functions.items() if used & found} - found:
        found |= callers
    return found


def _builds(function: ast.expr) -> bool:
    owner, _, name = ast.unparse(function).rpartition(".")
    return name in _BUILDERS and (not owner or owner.endswith("cpp_extension"))


def _kernels(tree: ast.AST) -> Iterator[ast.FunctionDef]:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            decorators = set().union(*map(_names, node.decorator_list))
            if "jit" in decorators and "torch" not in decorators:
                yield node


def _imports(tree: ast.AST) -> Iterator[tuple[str, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from ((each.asname or each.name, f"{node.module}.{each.name}") for each in node.names)
        elif isinstance(node, ast.Import):
            for each in node.names:
                root = each.name.partition(".")[0]
                yield (each.asname, each.name) if each.asname else (root, root)


def _names(tree: ast.AST) -> set[str]:
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute)]
    return {node.id if isinstance(node, ast.Name) else node.attr for node in nodes}
