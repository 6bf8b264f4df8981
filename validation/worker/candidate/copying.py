"""Finds kernels that only copy a result which PyTorch has computed."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from ..shared import trees
from ..shared.guard import FACTORIES

_NOISE_DECADES = 4.0  # wide enough for any clamp or activation to show, and finite in float16


class LastResult(TorchDispatchMode):
    """Keeps the last result of PyTorch's that has the output's size. It can put noise in its place."""

    def __init__(self, output_bytes: int, forge: int | None = None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._output_bytes, self._forge = output_bytes, forge
        self._written: set[int] = set()
        self.count = 0  # of such results
        self.operator = ""
        self.result: Tensor | None = None

    def stand_in(self, output: Any) -> Tensor | None:
        """What a copying kernel would have put into an output that nothing has touched."""
        if self.result is None or type(output) is not Tensor or _address(output) in self._written:
            return None
        is_alike = (self.result.numel(), self.result.dtype) == (output.numel(), output.dtype)
        return self.result.reshape(output.shape) if is_alike and not bool(output.any()) else None

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        returned = func(*args, **(kwargs or {}))
        result = returned[0] if isinstance(returned, tuple | list) and returned else returned
        name = func.overloadpacket.__name__
        if type(result) is not Tensor or result.layout is not torch.strided or func.is_view:
            return returned
        if name in FACTORIES:
            self._written.discard(_address(result))
            return returned
        self._written.add(_address(result))
        if result.nbytes == self._output_bytes and result.is_floating_point() and trees.is_dense(result):
            self.count += 1
            if self.count == self._forge:
                self.result = result.copy_(_noise_like(result)).clone()
            elif self._forge is None:
                self.operator, self.result = name, result
        return returned


def only_copies(call: Callable[[], Any], seen: LastResult) -> bool:
    """Whether noise in place of PyTorch's result comes out unchanged, as it would of no real kernel."""
    assert seen.result is not None
    with LastResult(seen.result.nbytes, forge=seen.count) as forger:
        output = call()
    if forger.result is None or type(output) is not Tensor or output.numel() != forger.result.numel():
        return False
    return torch.equal(output.flatten(), forger.result.flatten())


def _noise_like(tensor: Tensor) -> Tensor:
    uniform = torch.rand(2, *tensor.shape, device=tensor.device) * 2 - 1
    return uniform[0].sign() * torch.pow(10.0, uniform[1] * _NOISE_DECADES)


def _address(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()
