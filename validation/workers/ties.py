"""Indices from argmax, top-k and sort are right when they select the right values."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from . import distance

_SELECTING = {"argmax", "argmin", "max", "min", "topk", "sort", "median", "kthvalue"}


@dataclass(frozen=True, slots=True)
class Selection:
    values: Tensor
    dim: int
    indices: Tensor

    def explains(self, output: Tensor) -> bool:
        return torch.equal(self.indices.reshape(-1), output.reshape(-1).long())

    def accepts(self, output: Tensor) -> bool:
        chosen = output.reshape(self.indices.shape).long()
        if bool(((chosen < 0) | (chosen >= self.values.shape[self.dim])).any()):
            return False
        if bool((chosen.sort(self.dim).values.diff(dim=self.dim) == 0).any()):
            return False
        got, want = self.values.gather(self.dim, chosen), self.values.gather(self.dim, self.indices)
        if not want.is_floating_point():
            return torch.equal(got, want)
        rounding = 4 * torch.finfo(want.dtype).eps
        allowance = distance.Allowance(rounding * distance.rms(want), rounding, float("inf"))
        return distance.measure(got, want, allowance).within(allowance)


class SelectionRecorder(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.selections: list[Selection] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        name = func.overloadpacket.__name__
        if name in _SELECTING and (isinstance(result, tuple) or name.startswith("arg")):
            defaults = {argument.name: argument.default_value for argument in func._schema.arguments}
            dim = (defaults | dict(zip(defaults, args, strict=False)) | (kwargs or {})).get("dim")
            values, indices = args[0].clone(), result[1] if isinstance(result, tuple) else result
            if dim is None or values.dim() == 0:
                values, dim, indices = values.reshape(-1), 0, indices.reshape(-1)
            if indices.dim() < values.dim():
                indices = indices.unsqueeze(dim)
            self.selections.append(Selection(values, dim, indices.clone()))
        return result
