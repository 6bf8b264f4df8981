"""What a target's name says about it."""

import re
from collections.abc import Iterable

from ...contract import SetupError

_FORM = re.compile(r"sm_[1-9]\d{1,2}[af]?|gfx[1-9]\d{1,2}[0-9a-f]", re.ASCII)
_PRODUCTS = {
    "mi2": "gfx90a", "mi30": "gfx942", "mi32": "gfx942", "mi35": "gfx950",
    "a100": "sm_80", "l4": "sm_89", "h100": "sm_90", "h200": "sm_90", "b200": "sm_100",
}  # fmt: skip
_SHARED_KB = {
    "gfx908": 64, "gfx90a": 64, "gfx942": 64, "gfx950": 160,
    "sm_80": 163, "sm_86": 99, "sm_89": 99, "sm_90": 227, "sm_100": 227, "sm_120": 99,
}  # fmt: skip


def is_amd(arch: str) -> bool:
    return arch.startswith("gfx")


def lanes_of(arch: str) -> int:
    """In a wavefront or a warp. RDNA, from gfx1000 on, has 32."""
    return 64 if arch.startswith("gfx9") else 32


def shared_memory_limit(arch: str) -> int | None:
    """The most bytes that one block can have, where that is known."""
    kilobytes = _SHARED_KB.get(arch if is_amd(arch) else arch.rstrip("af"))
    return kilobytes and kilobytes << 10


def parse_targets(lists: Iterable[str]) -> tuple[str, ...]:
    """The distinct names in comma-separated lists."""
    names = tuple(dict.fromkeys(name for text in lists for name in map(str.strip, text.split(",")) if name))
    for name in names:
        if not _FORM.fullmatch(name):
            guess = _guess(name.lower())
            raise SetupError(
                f"--target: {name!r:.60} is not a GPU architecture; "
                + (f"did you mean {guess}? " if guess else "")
                + "Write AMD's as gfx942 or gfx90a, and NVIDIA's as sm_90 or sm_100a"
            )
    return names


def _guess(name: str) -> str | None:
    bare = re.sub(r"[\W_]", "", name.partition(":")[0])
    guesses = [bare, "sm_" + re.sub(r"^(sm|compute)", "", bare), f"gfx{bare}"]
    guesses.sort(key=lambda guess: guess.startswith("sm_") and len(guess) > 5 and guess[3] != "1")
    guesses += [arch for product, arch in _PRODUCTS.items() if bare.startswith(product)]
    return next(filter(_FORM.fullmatch, guesses), None)
