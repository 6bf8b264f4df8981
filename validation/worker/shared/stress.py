"""Inputs that a task does not draw by itself."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ..messages import Stress, Variation
from .trees import cast_floats, map_tensors, tensors

_SCALES = {Stress.LARGE: 128.0, Stress.RAISED: 8.0, Stress.SMALL: 1 / 16}  # powers of two round nothing
_TAIL_SHARE, _TAIL_SCALE = 1 / 64, 32.0
_SHORTEST_SORTED = 12  # shorter rows can be in order by chance


def is_free(tensor: Tensor) -> bool:
    """Whether any values would do. Masks, signs, probabilities and sorted keys have a domain to keep."""
    if not tensor.is_floating_point() or tensor.numel() < 2 or tensor.element_size() < 2:
        return False
    if bool(((tensor == tensor.sign()) | tensor.isinf()).all()):
        return False
    if tensor.shape[-1] >= _SHORTEST_SORTED and bool((tensor.diff() >= 0).all()):
        return False
    sums = (tensor.sum(dim, dtype=torch.float32) for dim in range(tensor.dim()))
    return bool((tensor < 0).any()) or not any(bool(((total - 1).abs() < 1e-2).all()) for total in sums)


def stressed(inputs: Any, stress: Stress, only: int | None) -> Any:
    def change(tensor: Tensor) -> Tensor:
        if stress is Stress.NEGATIVE:
            return -tensor.abs()
        if stress is Stress.MIXED:
            return torch.where(_scatter(tensor, 0) < 0.5, -tensor, tensor)
        if stress is Stress.TAILS:
            return torch.where(_scatter(tensor, 0) < _TAIL_SHARE, tensor * _TAIL_SCALE, tensor)
        return tensor * _SCALES[stress]

    return _change_free(change, inputs, only)


def wobbled(inputs: Any, seed: int) -> Any:
    """New values for a task that draws the same ones whatever the seed."""
    return _change_free(lambda tensor: (tensor * (0.5 + _scatter(tensor, seed) / 2)).to(tensor.dtype), inputs)


def nudged(inputs: Any, seed: int, direction: int) -> Any:
    """The same inputs but for rounding: what moves with them is not determined by the task."""

    def change(tensor: Tensor) -> Tensor:
        generator = torch.Generator(tensor.device).manual_seed(seed)
        noise = torch.randn(tensor.shape, generator=generator, device=tensor.device)
        return torch.addcmul(
            tensor, tensor, noise.to(tensor.dtype), value=direction * nudge_size(tensor.dtype)
        )

    return _change_free(change, inputs)


def nudge_size(dtype: torch.dtype) -> float:
    return torch.finfo(dtype).eps * (8 if dtype.itemsize >= 4 else 0.5)


def varied(inputs: Any, variation: Variation) -> Any | None:
    """Another dtype, or one size made smaller and odd wherever it occurs; None if that changes nothing."""
    found = [tensor for tensor in tensors(inputs).values() if tensor.dim()]
    if variation.is_dtype:
        dtype = getattr(torch, variation.value)
        differs = any(tensor.is_floating_point() and tensor.dtype != dtype for tensor in found)
        return cast_floats(inputs, dtype) if differs else None
    if not found or (variation is Variation.LAST_SIZE and found[0].shape[0] == found[0].shape[-1]):
        return None
    old = found[0].shape[0 if variation is Variation.FIRST_SIZE else -1]
    new = (old - 2) | 1 if old % 2 == 0 else old - 2
    if new < 1:
        return None
    return map_tensors(lambda t: t[tuple(slice(new if n == old else n) for n in t.shape)].clone(), inputs)


def _change_free(change: Callable[[Tensor], Tensor], inputs: Any, only: int | None = None) -> Any:
    free = [id(tensor) for tensor in tensors(inputs).values() if is_free(tensor)]
    chosen = free if only is None else free[only : only + 1]
    return map_tensors(lambda tensor: change(tensor) if id(tensor) in chosen else tensor, inputs)


def _scatter(tensor: Tensor, seed: int) -> Tensor:
    """Noise in [0, 1) that is a function of the value, so symmetric matrices and ties survive."""
    return (torch.sin(tensor.float() * 977 + seed % 1009) * 4001).frac().abs().nan_to_num()
