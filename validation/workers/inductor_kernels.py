"""Inductor's kernels that come as text, launched as plain Triton with fixed block sizes."""

import ast
import zlib
from typing import Any, NoReturn

from ..contract import Stop
from . import modules

_PRELUDE = """\
import triton
import triton.language as tl
from torch._inductor.runtime import triton_helpers
from torch._inductor.runtime.triton_helpers import libdevice, math as tl_math
"""
# Inductor writes kernels that are right for any power of two up to limits far above these.
_BLOCKS = {
    "pointwise": {"XBLOCK": 256, "YBLOCK": 4, "ZBLOCK": 1},
    "reduction": {"XBLOCK": 1, "RBLOCK": 512},
    "persistent_reduction": {"XBLOCK": 1},
}


class _Kernel:
    def __init__(self, name: str, source: str) -> None:
        match [node for node in ast.parse(source).body if getattr(node, "name", None) == name]:
            case [
                ast.FunctionDef(decorator_list=[ast.Call(func=ast.Attribute(attr=kind)), jit]) as function
            ] if kind in _BLOCKS:
                function.decorator_list = [jit]
            case _:
                raise Stop("unsupported", f"Inductor's kernel {name:.80} is not pointwise or a reduction")
        parameters = {argument.arg for argument in function.args.args}
        self._blocks = {block: size for block, size in _BLOCKS[kind].items() if block in parameters}
        text = _PRELUDE + ast.unparse(function) + "\n"
        self._function = getattr(modules.execute(f"inductor_{zlib.crc32(text.encode()):x}", text), name)

    def run(self, *arguments: Any, grid: Any, stream: int | None = None) -> None:
        self._function[grid](*arguments, **self._blocks)


class AsyncCompile:
    def triton(self, name: str, source: str, device_str: str = "cuda") -> _Kernel:
        return _Kernel(name, source)

    def wait(self, scope: Any) -> None:
        """Each kernel compiles at its first launch."""

    def __getattr__(self, name: str) -> NoReturn:
        raise Stop("unsupported", f"it uses async_compile.{name}; only Triton kernels are supported")
