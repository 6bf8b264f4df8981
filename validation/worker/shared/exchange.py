"""Carries tensors between workers: the bytes in shared memory, the layout in a JSON parcel."""

import json
import math
import mmap
import numbers
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from ..messages import EXCHANGE_BYTES
from .trees import dense, dtype_name, raw_bytes

_ALIGNMENT = 256


class Unpackable(TypeError):
    pass


class Exchange:
    """The referee writes to one half and candidates to the other, so an answer never covers its question."""

    def __init__(self, descriptor: int | None, *, is_referee: bool) -> None:
        assert descriptor is not None
        self._memory = mmap.mmap(descriptor, EXCHANGE_BYTES)
        self._start = 0 if is_referee else EXCHANGE_BYTES // 2
        self._next = self._start

    def pack(self, value: Any) -> str:
        self._next = self._start
        return json.dumps(self._encode(value))

    def unpack(self, parcel: str) -> Any:
        """The tensors are views of the shared memory, good until the next parcel is packed."""
        return self._decode(json.loads(parcel))

    def _encode(self, value: Any) -> list[Any]:
        # A subclass could put off its work until it is read.
        if type(value) in (Tensor, torch.nn.Parameter) and value.layout is torch.strided:
            return ["tensor", self._write(dense(value))]
        if isinstance(value, Mapping):
            return ["dict", [[self._encode(key), self._encode(item)] for key, item in value.items()]]
        if isinstance(value, list | tuple):
            return ["list" if isinstance(value, list) else "tuple", [self._encode(item) for item in value]]
        if isinstance(value, torch.dtype):
            return ["dtype", dtype_name(value)]
        if value is None or isinstance(value, bool | str):
            return ["plain", value]
        if isinstance(value, numbers.Real):
            return ["plain", int(value) if isinstance(value, numbers.Integral) else float(value)]
        raise Unpackable(f"a {type(value).__name__}, which is not a plain dense tensor, number or container")

    def _decode(self, encoded: list[Any]) -> Any:
        kind, content = encoded
        if kind == "tensor":
            offset, name, shape, stride = content
            dtype = getattr(torch, name)
            return (
                self._bytes(offset, math.prod(shape) * dtype.itemsize).view(dtype).as_strided(shape, stride)
            )
        if kind == "dict":
            return {self._decode(key): self._decode(item) for key, item in content}
        if kind in ("list", "tuple"):
            return (list if kind == "list" else tuple)(map(self._decode, content))
        return getattr(torch, content) if kind == "dtype" else content

    def _write(self, tensor: Tensor) -> list[Any]:
        offset = self._next
        self._next += math.ceil(tensor.nbytes / _ALIGNMENT) * _ALIGNMENT
        if self._next > self._start + EXCHANGE_BYTES // 2:
            raise Unpackable(f"more than {EXCHANGE_BYTES >> 31} GB of tensors")
        if tensor.numel():
            self._bytes(offset, tensor.nbytes).copy_(raw_bytes(tensor))
        return [offset, dtype_name(tensor.dtype), list(tensor.shape), list(tensor.stride())]

    def _bytes(self, offset: int, count: int) -> Tensor:
        if count == 0:
            return torch.empty(16, dtype=torch.uint8, device="cpu")[:0]
        return torch.frombuffer(self._memory, dtype=torch.uint8, count=count, offset=offset)
