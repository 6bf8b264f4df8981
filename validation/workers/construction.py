"""Constructs models so that two files that create the same layers get the same weights."""

import contextlib
import zlib
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from ..messages import Setup
from . import alignment, state
from .runtime import Runtime

INIT_SEED = 42
_STATISTICS = ("running_mean", "running_var")


def construct(kind: type, task: ModuleType, setup: Setup, runtime: Runtime) -> Any:
    """Weights that cannot be copied in afterwards are randomised as they come into being."""
    at_birth = setup.randomised and not setup.copied
    runtime.seed(INIT_SEED + at_birth)
    with _randomising_constants() if at_birth else contextlib.nullcontext():
        model = _call_with_init_inputs(kind, task)
    if at_birth:
        _randomise_layer(None, "", model)
    state.set_mode(model, setup.training)
    return model


def _call_with_init_inputs(kind: type, task: ModuleType) -> Any:
    """Init inputs are a flat list, or a pair of a list and a dict."""
    given = task.get_init_inputs() if hasattr(task, "get_init_inputs") else None
    match given:
        case [list() | tuple() as arguments, dict() as options]:
            return kind(*arguments, **options)
        case dict():
            return kind(**given)
        case _:
            return kind(*(given or ()))


@contextlib.contextmanager
def _randomising_constants() -> Iterator[None]:
    hooks = nn.modules.module
    with (
        hooks.register_module_module_registration_hook(_randomise_layer),
        hooks.register_module_parameter_registration_hook(_randomise_constant),
    ):
        yield


def _randomise_layer(owner: Any, name: str, layer: Any) -> None:
    for path, tensor in state.state_of(layer).items():
        leaf = path.rpartition(".")[2]
        if isinstance(tensor, nn.Parameter) or leaf in _STATISTICS:
            _randomise_constant(layer, leaf, tensor)


def _randomise_constant(owner: Any, name: str, tensor: Tensor | None) -> None:
    """The noise depends only on name and size, so it is the same whenever and wherever it is added."""
    if tensor is None or not tensor.numel() or not alignment.is_constant(tensor):
        return
    # A lone value stays "constant", and would be changed again by every enclosing layer.
    if getattr(tensor, "randomised_to", None) != float(tensor.detach().reshape(-1)[0]):
        generator = torch.Generator().manual_seed(zlib.crc32(name.encode()))
        tensor.detach().copy_(alignment.randomised(tensor.detach(), generator))
        tensor.randomised_to = float(tensor.detach().reshape(-1)[0])  # type: ignore[attr-defined]
