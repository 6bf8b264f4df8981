"""KernelBook: gives code that torch 2.5's Inductor wrote the names that it imports, under any later torch."""

import ast
import importlib
import re
import sys
import zlib
from collections.abc import Callable, Mapping
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import torch

from ...contract import Stop
from . import modules
from .runtime import Runtime

_GENERATED = re.compile(r"\bguards\.(?:assert_size_stride|_empty_strided_cuda)|triton_heuristics import")
_LIBRARY_CALLS = ("addmm", "baddbmm", "bmm", "convolution", "mm", "_int_mm")
_MOST_Y_BLOCKS = 65535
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


class _Config(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def provide_for(code: str, runtime: Runtime) -> None:
    """Leaves the process alone for any other code."""
    if "_paritybench_helpers" in code:
        _stand_in("_paritybench_helpers", _mock_config=_Config, _mock_layer=_mock_layer)
    if not _GENERATED.search(code):
        return
    guards: Any = torch._C._dynamo.guards
    guards._empty_strided_cuda = _empty_strided_cuda
    if runtime.emulation:
        vars(torch._C)["_cuda_getCurrentRawStream"] = lambda device: 0
        guards.assert_size_stride = _assert_size_stride
    if "torch.compile" in code:  # it needs the real Inductor
        vars(importlib.import_module("torch._inductor.runtime.triton_heuristics")).setdefault("grid", grid)
        return
    # The real modules take seconds to import, and look for a GPU.
    library = {name: getattr(torch, name) for name in _LIBRARY_CALLS} | {"bias_addmm": torch.addmm}
    _stand_in("torch._inductor.select_algorithm", extern_kernels=SimpleNamespace(**library))
    _stand_in("torch._inductor.async_compile", AsyncCompile=AsyncCompile)
    _stand_in("torch._inductor.runtime.triton_heuristics", grid=grid)
    _stand_in("torch._inductor.codegen.multi_kernel")
    _stand_in("torch._inductor.codegen.memory_planning", _align=lambda size: -(-size // 64) * 64)


def grid(*sizes: int | None) -> Callable[[Mapping[str, int]], tuple[int, int, int]]:
    """The sizes end with x. Blocks that do not fit along y spill into z."""

    def blocks(options: Mapping[str, int]) -> tuple[int, int, int]:
        along = zip("XYZ", (*reversed(sizes), None, None), strict=False)
        x, y, z = (1 if size is None else -(-size // options.get(f"{axis}BLOCK", 1)) for axis, size in along)
        if len(sizes) < 3 and y > _MOST_Y_BLOCKS:
            z = -(-y // _MOST_Y_BLOCKS)
            y = -(-y // z)
        return x, y, z

    return blocks


def _empty_strided_cuda(size: Any, stride: Any, dtype: torch.dtype) -> torch.Tensor:
    """The real one bypasses the dispatcher, and so the poison and the guard bands."""
    return torch.empty_strided(size, stride, dtype=dtype, device="cuda")


def _assert_size_stride(tensor: torch.Tensor, size: Any, stride: Any, *operator: str) -> None:
    if tuple(tensor.shape) != tuple(size):
        raise AssertionError(f"expected size {tuple(size)}, found {tuple(tensor.shape)}")
    if any(n > 1 and a != b for n, a, b in zip(size, stride, tensor.stride(), strict=True)):
        raise Stop("needs_gpu", f"it expects strides {tuple(stride)} where a CPU gives {tensor.stride()}")


def _mock_layer(in_features: Any = None, out_features: Any = None, *rest: Any, **options: Any) -> Any:
    return torch.nn.Linear(in_features, out_features) if in_features and out_features else torch.nn.ReLU()


def _stand_in(path: str, **members: Any) -> None:
    """Generated code imports much that it never calls, so any other name exists until it is called."""

    def other(name: str) -> Callable[..., NoReturn]:
        def refuse(*arguments: Any, **options: Any) -> NoReturn:
            raise Stop("unsupported", f"it calls {path}.{name}, for which there is no stand-in")

        if name.startswith("__"):
            raise AttributeError(name)
        return refuse

    vars(sys.modules.setdefault(path, ModuleType(path))).update(members, __getattr__=other)


class _Kernel:
    """One of Inductor's kernels that come as text, launched as plain Triton with fixed block sizes."""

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
