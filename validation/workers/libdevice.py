"""Gives Triton's interpreter the common functions of libdevice, which it has only as empty stubs."""

import contextlib
import functools
import importlib
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_MODULES = ("libdevice", "cuda.libdevice", "hip.libdevice")
_AS_IN_TORCH = (
    "abs acos acosh asin asinh atan atan2 atanh ceil copysign cos cosh erf erfc erfinv exp exp2 expm1 floor "
    "fmod hypot isinf isnan lgamma log log10 log1p log2 pow rsqrt signbit sin sinh sqrt tan tanh trunc"
)
_FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    **{name: getattr(torch, name) for name in _AS_IN_TORCH.split()},
    **{f"fast_{name}f": getattr(torch, name) for name in ("cos", "exp", "log", "log2", "pow", "sin", "tanh")},
    "div_rn": torch.div,
    "fast_dividef": torch.div,
    "fma": lambda x, y, z: x * y + z,
    "nearbyint": torch.round,
    "rint": torch.round,
    "sqrt_rn": torch.sqrt,
}


def install() -> None:
    for path in _MODULES:
        with contextlib.suppress(ImportError):
            module = importlib.import_module(f"triton.language.extra.{path}")
            for name in _FUNCTIONS.keys() & vars(module).keys():
                setattr(module, name, functools.partial(_apply, _FUNCTIONS[name]))


def _apply(function: Callable[..., Tensor], *arguments: Any) -> Any:
    tl = importlib.import_module("triton.language")
    interpreter = importlib.import_module("triton.runtime.interpreter")
    operands = [interpreter.interpreter_semantic.to_tensor(argument) for argument in arguments]
    widest = max(operands, key=lambda operand: len(operand.shape))
    # The row's modes are for its own tensors.
    with torch.utils._python_dispatch._disable_current_modes(), torch._C.DisableTorchFunction():
        result = function(*(torch.tensor(operand.handle.data) for operand in operands))
        values = result.numpy()
    dtype = tl.int1 if result.dtype is torch.bool else getattr(tl, values.dtype.name)
    kind = tl.block_type(dtype, list(values.shape)) if widest.type.is_block() else dtype
    return tl.tensor(interpreter.TensorHandle(values, dtype), kind)
