"""Scales for counts and for ratios."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

TIMES = "\N{MULTIPLICATION SIGN}"
_MOST_OCTAVES = 12  # to either side of 1, so that one absurd figure cannot flatten the rest


def count_ticks(largest: int, most: int = 5) -> range:
    """Round steps from 0 that reach `largest`."""
    steps = (digit * 10**power for power in range(19) for digit in (1, 2, 5))
    step = next(step for step in steps if step * most >= largest)
    return range(0, largest + step, step)


def times(ratio: float) -> str:
    return f"{ratio:,.0f}{TIMES}" if 100 <= ratio < 1e6 else f"{ratio:.3g}{TIMES}"


@dataclass(frozen=True, slots=True)
class Octaves:
    """A logarithmic scale from 2**low to 2**high, which has 1 inside it."""

    low: int
    high: int

    @classmethod
    def around(cls, smallest: float, largest: float) -> Self:
        low, high = math.floor(math.log2(smallest)), math.floor(math.log2(largest)) + 1
        return cls(max(-_MOST_OCTAVES, min(low, -1)), min(_MOST_OCTAVES, max(high, 1)))

    @property
    def span(self) -> int:
        return self.high - self.low

    def share(self, octave: float) -> float:
        """How far along the axis it lies, from 0 to 1."""
        return min(1, max(0, (octave - self.low) / self.span))

    def ticks(self, most: int) -> Iterator[tuple[float, str]]:
        step = math.ceil(self.span / most)
        for octave in range(self.low, self.high + 1):
            if octave % step == 0:
                yield self.share(octave), f"{2**octave}{TIMES}" if octave >= 0 else f"1/{2**-octave}{TIMES}"

    def bin_sql(self, column: str, per_octave: int) -> str:
        """The number of a ratio's bin, from 0. Ratios beyond the scale go to its outermost bins."""
        number = f"floor((log2({column}) - ({self.low})) * {per_octave})"
        return f"least(greatest({number}, 0), {self.span * per_octave - 1})::INTEGER"
