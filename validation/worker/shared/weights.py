"""A model's weights: constructing them alike in two processes, and finding, moving and randomising them."""

import contextlib
import hashlib
import re
import zlib
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from ..messages import Setup, WeightInfo
from .large_models import made_quickly
from .runtime import Runtime
from .trees import differing, fetched

INIT_SEED = 42
_SCALES = ("weight", "gamma")
_STATISTICS = ("running_mean", "running_var")
_DROPOUTS = nn.modules.dropout._DropoutNd
_FINGERPRINT_SAMPLES = 64
_SPREAD = 0.25


def construct(kind: type, task: ModuleType, setup: Setup, runtime: Runtime) -> Any:
    """Under one seed. Weights that cannot be copied in afterwards are randomised as they are made."""
    at_birth = setup.randomised and not setup.copied

    def make() -> Any:
        runtime.seed(INIT_SEED + at_birth)
        with _randomising_constants() if at_birth else contextlib.nullcontext():
            return _call_with_init_inputs(kind, task)

    # A GPU draws other numbers, so sides that must agree by their seed alone both use the host.
    if setup.copied and not runtime.emulation:
        model = made_quickly(kind, make, runtime.device, lambda made: state_of(made).values())
    else:
        model = make()
    if at_birth:
        _randomise_layer(None, "", model)
    set_mode(model, setup.training)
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
    for path, tensor in state_of(layer).items():
        leaf = path.rpartition(".")[2]
        if isinstance(tensor, nn.Parameter) or leaf in _STATISTICS:
            _randomise_constant(layer, leaf, tensor)


def _randomise_constant(owner: Any, name: str, tensor: Tensor | None) -> None:
    """The noise depends only on name and size, so it is the same whenever and wherever it is added."""
    if tensor is None or not tensor.numel() or not is_constant(tensor):
        return
    # A lone value stays "constant", and would be changed again by every enclosing layer.
    if getattr(tensor, "randomised_to", None) != float(tensor.detach().reshape(-1)[0]):
        generator = torch.Generator().manual_seed(zlib.crc32(name.encode()))
        tensor.detach().copy_(randomised(name, tensor.detach(), generator))
        tensor.randomised_to = float(tensor.detach().reshape(-1)[0])  # type: ignore[attr-defined]


def state_of(model: Any) -> dict[str, Tensor]:
    """Parameters, buffers, and tensors that are kept as plain attributes."""
    if not isinstance(model, nn.Module):
        return {}
    state: dict[str, Tensor] = {**dict(model.named_parameters()), **dict(model.named_buffers())}
    for prefix, module in model.named_modules():
        state |= {f"{prefix}.{name}".lstrip("."): value for name, value in _loose_tensors(module).items()}
    return state


def move_model(model: Any, device: torch.device, dtype: torch.dtype | None = None) -> None:
    if not isinstance(model, nn.Module):
        return
    model.to(device=device, dtype=dtype, non_blocking=device.type == "cuda")  # or each tensor costs a wait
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


def assign_weights(model: Any, values: Mapping[str, Tensor]) -> None:
    state = state_of(model)
    for name, value in values.items():
        if name in state and state[name].shape == value.shape:
            state[name].detach().copy_(value)


def has_weights(model: Any, values: Mapping[str, Tensor]) -> bool:
    """Whether there are any, and assigning them would change no bit."""
    state = state_of(model)
    own = {name: state[name] for name in values if name in state}
    pairs = {
        name: (tensor, values[name].to(tensor, non_blocking=tensor.is_cuda)) for name, tensor in own.items()
    }
    return bool(pairs) and not differing(pairs)


def changed_weights(model: Any, values: Mapping[str, Tensor]) -> list[str]:
    """Names whose values differ. A model may convert or repack its own weights."""
    state = state_of(model)
    pairs = {name: (state[name], value) for name, value in values.items() if name in state}
    return differing({name: (a, b) for name, (a, b) in pairs.items() if _kind(a) == _kind(b)})


def _kind(tensor: Tensor) -> tuple[object, ...]:
    return tensor.shape, tensor.dtype, tensor.device


def _loose_tensors(module: nn.Module) -> dict[str, Tensor]:
    return {name: value for name, value in vars(module).items() if isinstance(value, Tensor)}


def weight_infos(state: Mapping[str, Tensor]) -> list[WeightInfo]:
    return [WeightInfo(name, tuple(state[name].shape), each) for name, each in fingerprints(state).items()]


def randomised(name: str, tensor: Tensor, generator: torch.Generator) -> Tensor:
    """Keeps magnitudes, and the sign of all but a learnt scale. Leaves masks and indices alone."""
    if not tensor.is_floating_point() or tensor.numel() == 0:
        return tensor
    noise = torch.empty(tensor.shape, device=generator.device).uniform_(
        -_SPREAD, _SPREAD, generator=generator
    )
    noise = noise.to(tensor.device)
    varies = (tensor != tensor.reshape(-1)[0]).any()  # stays on the device, since reading it costs a wait
    is_table = varies & (tensor == tensor.round()).all()
    changed = torch.where(tensor.any(), tensor * (1 + noise), noise).to(tensor.dtype)
    if name.rpartition(".")[2] in _SCALES and tensor.numel() > 1:
        changed = torch.where(~varies & (noise < -_SPREAD / 2), -changed, changed)
    return torch.where(is_table, tensor, changed)


def canonical(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def is_constant(tensor: Tensor) -> bool:
    flat = tensor.reshape(-1)
    return bool((flat == flat[:1]).all())


def fingerprints(state: Mapping[str, Tensor]) -> dict[str, str]:
    flat = [tensor.detach().reshape(-1) for tensor in state.values()]
    samples = fetched([each[:: max(1, len(each) // _FINGERPRINT_SAMPLES) | 1] for each in flat])
    texts = (repr((len(each), sample)) for each, sample in zip(flat, samples, strict=True))
    return {
        name: hashlib.sha256(text.encode()).hexdigest()[:16] for name, text in zip(state, texts, strict=True)
    }
