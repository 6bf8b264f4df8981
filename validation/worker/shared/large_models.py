"""Constructs large models on the GPU. A host takes seconds over their weights, and a row needs many."""

import contextlib
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

LARGE_PARAMETERS = 1 << 24

_suits_device: dict[type, bool] = {}  # of the classes that are known to be large


class _IsLarge(BaseException):
    """No Exception, which the row might catch."""


class _Census(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.living: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if isinstance(result := func(*args, **(kwargs or {})), Tensor):
            self.living[id(result)] = result
        return result


def made_quickly(
    kind: type, make: Callable[[], Any], device: torch.device, movable: Callable[[Any], Iterable[Tensor]]
) -> Any:
    """A model that fails there, or keeps a tensor that would have stayed on the host, is made as written."""
    if kind not in _suits_device and (model := _unless_large(make)) is not None:
        return model
    if _suits_device.setdefault(kind, True):
        model, census = None, _Census()
        with contextlib.suppress(Exception), device, census:
            model = make()
        if model is not None and set(census.living) <= set(map(id, movable(model))):
            return model
        _suits_device[kind] = False
    return make()


def _unless_large(make: Callable[[], Any]) -> Any:
    """A layer registers its parameters before it fills them, so little is drawn in vain."""
    sizes: list[int] = []

    def count(owner: nn.Module, name: str, parameter: Tensor) -> None:
        sizes.append(0 if nn.parameter.is_lazy(parameter) else parameter.numel())
        if sum(sizes) >= LARGE_PARAMETERS:
            raise _IsLarge

    with contextlib.suppress(_IsLarge), nn.modules.module.register_module_parameter_registration_hook(count):
        model = make()
        return model if sum(sizes) < LARGE_PARAMETERS else None  # a bare `except` catches anything
    return None
