"""Pairs a candidate's weights with the reference's, whose names and order may differ, and randomises them."""

import difflib
import hashlib
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ..messages import Slot

_FINGERPRINT_SAMPLES = 64
_SPREAD = 0.25


@dataclass(frozen=True, slots=True)
class Pairing:
    slot: Slot
    source: str
    transposed: bool

    def value(self, state: Mapping[str, Tensor]) -> Tensor:
        tensor = state[self.source]
        return (tensor.t() if self.transposed else tensor).reshape(self.slot.shape)


def slots_of(state: Mapping[str, Tensor]) -> list[Slot]:
    return [Slot(name, tuple(tensor.shape), _fingerprint(tensor)) for name, tensor in state.items()]


def pair(slots: Sequence[Slot], state: Mapping[str, Tensor]) -> list[Pairing]:
    """Both models were constructed under one seed, so equal values are evidence too; names come first."""
    straight = {name: _fingerprint(tensor) for name, tensor in state.items()}
    flipped = {name: _fingerprint(tensor.t()) for name, tensor in state.items() if tensor.dim() == 2}
    paired: dict[str, Pairing] = {}

    def has_values_of(slot: Slot, name: str) -> bool:
        return slot.fingerprint in (straight[name], flipped.get(name))

    def fits(slot: Slot, name: str) -> bool:
        shape = _squeezed(state[name].shape)
        return _squeezed(slot.shape) in (shape, shape[::-1] if name in flipped else shape)

    def pair_by(related: Callable[[Slot, str], bool], *, again: bool = False) -> None:
        taken = set() if again else {pairing.source for pairing in paired.values()}
        for slot in slots:
            options = [] if slot.name in paired else [n for n in state if n not in taken and related(slot, n)]
            if options:
                source = max(options, key=lambda name: difflib.SequenceMatcher(None, name, slot.name).ratio())
                by_value = slot.fingerprint == flipped.get(source) != straight[source]
                by_shape = not has_values_of(slot, source) and (
                    _squeezed(slot.shape) != _squeezed(state[source].shape)
                )
                paired[slot.name] = Pairing(slot, source, by_value or by_shape)
                taken.add(source)

    pair_by(lambda slot, name: slot.name == name and fits(slot, name))
    pair_by(lambda slot, name: canonical(slot.name) == canonical(name) and fits(slot, name))
    pair_by(lambda slot, name: has_values_of(slot, name) and _role(slot.name) == _role(name))
    pair_by(has_values_of)
    pair_by(lambda slot, name: has_values_of(slot, name) and not is_constant(state[name]), again=True)
    pair_by(lambda slot, name: _squeezed(slot.shape) == _squeezed(state[name].shape))
    return list(paired.values())


def out_of_reach(
    slots: Sequence[Slot], pairings: Sequence[Pairing], state: Mapping[str, Tensor]
) -> list[str]:
    """Unpaired weights that the candidate may hold in another form, say fused with others.

    With no room for a weight anywhere, it has hard-coded the value, and randomising is fair.
    """
    names, sources = {pairing.slot.name for pairing in pairings}, {pairing.source for pairing in pairings}
    room = max((math.prod(slot.shape) for slot in slots if slot.name not in names), default=0)
    return [
        name
        for name, tensor in state.items()
        if name not in sources and tensor.is_floating_point() and 0 < tensor.numel() <= room
    ]


def randomised(tensor: Tensor, generator: torch.Generator) -> Tensor:
    """Keeps sign and magnitude, so a variance stays positive, and leaves masks and indices alone."""
    if not tensor.is_floating_point() or tensor.numel() == 0:
        return tensor
    if not is_constant(tensor) and bool((tensor == tensor.round()).all()):
        return tensor
    noise = torch.empty(tensor.shape, device=generator.device).uniform_(
        -_SPREAD, _SPREAD, generator=generator
    )
    noise = noise.to(tensor.device)
    return (tensor * (1 + noise) if bool(tensor.any()) else noise).to(tensor.dtype)


def canonical(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _role(name: str) -> str:
    return re.split(r"[._]", name)[-1]


def is_constant(tensor: Tensor) -> bool:
    flat = tensor.reshape(-1)
    return bool((flat == flat[:1]).all())


def _squeezed(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)


def _fingerprint(tensor: Tensor) -> str:
    flat = tensor.detach().reshape(-1)
    sample = flat[:: max(1, len(flat) // _FINGERPRINT_SAMPLES) | 1].cpu().tolist()
    return hashlib.sha256(repr((len(flat), sample)).encode()).hexdigest()[:16]
