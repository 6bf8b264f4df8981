"""A model's weights: finding them, moving them, and setting its mode."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from .trees import same_bits

_DROPOUTS = nn.modules.dropout._DropoutNd


def state_of(model: Any) -> dict[str, Tensor]:
    """Parameters, buffers, and tensors that are kept as plain attributes."""
    if not isinstance(model, nn.Module):
        return {}
    state: dict[str, Tensor] = {**dict(model.named_parameters()), **dict(model.named_buffers())}
    for prefix, module in model.named_modules():
        state |= {f"{prefix}.{name}".lstrip("."): value for name, value in _loose_tensors(module).items()}
    return state


def move(model: Any, device: torch.device, dtype: torch.dtype | None = None) -> None:
    if not isinstance(model, nn.Module):
        return
    model.to(device=device, dtype=dtype)
    for module in model.modules():
        for name, value in _loose_tensors(module).items():
            setattr(module, name, value.to(device, dtype if value.is_floating_point() else None))


def set_mode(model: Any, training: bool) -> None:
    """Dropout stays off either way, since its random mask could not be compared."""
    if isinstance(model, nn.Module):
        model.train(training)
        for module in model.modules():
            if isinstance(module, _DROPOUTS | nn.MultiheadAttention):
                module.eval()


def has_training_mode(model: nn.Module) -> bool:
    return any(getattr(module, "track_running_stats", False) for module in model.modules())


def assign(model: Any, values: Mapping[str, Tensor]) -> None:
    state = state_of(model)
    for name, value in values.items():
        if name in state and state[name].shape == value.shape:
            state[name].detach().copy_(value)


def changed(model: Any, values: Mapping[str, Tensor]) -> list[str]:
    """Names whose values differ. A model may convert or repack its own weights."""
    state = state_of(model)
    return [
        name
        for name, value in values.items()
        if name in state
        and (state[name].shape, state[name].dtype, state[name].device)
        == (value.shape, value.dtype, value.device)
        and not same_bits(state[name], value)
    ]


def _loose_tensors(module: nn.Module) -> dict[str, Tensor]:
    return {name: value for name, value in vars(module).items() if isinstance(value, Tensor)}
