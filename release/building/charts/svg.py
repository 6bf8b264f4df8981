"""The SVG shapes and scales of the charts. A plotting library would slow every build, and vary its bytes."""

import html
import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from release.model.text import printable

WIDTH = 540
MARGIN = 20
RIGHT = WIDTH - MARGIN

# Each chart brings its own background: an image cannot know the theme of the page that shows it.
_COLOURS = {  # on light, and on dark
    "paper": ("#ffffff", "#161b24"),
    "ink": ("#1b2230", "#e6eaf2"),
    "muted": ("#5a6474", "#9ba6b8"),
    "rule": ("#dfe3ea", "#2d3544"),
    "grey": ("#a9b1be", "#667184"),
    "blue": ("#2f6fd0", "#5b9bf5"),
    "teal": ("#12a08f", "#35c7b3"),
    "orange": ("#e08a1e", "#f0a64a"),
    "purple": ("#8a5cd0", "#b18cf0"),
    "green": ("#2a8a4a", "#4cc274"),
    "red": ("#cc3d3d", "#f07171"),
}
STYLE = (
    "@media (prefers-color-scheme:dark){"
    + "".join(
        f'.chart [fill="{light}"]{{fill:{dark}}}.chart [stroke="{light}"]{{stroke:{dark}}}'
        for light, dark in _COLOURS.values()
    )
    + "}"
)
_NARROW, _USUAL, _WIDE = 0.32, 0.58, 1.0  # letters' widths, as shares of the font's size

TIMES = "\N{MULTIPLICATION SIGN}"
_MOST_OCTAVES = 12  # to either side of 1, so that one absurd figure cannot flatten the rest


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    description: str  # the figures in words, for those who cannot see them
    svg: str


class Canvas:
    """An SVG that is filled from the top down; `y` is where the next thing goes."""

    def __init__(self, title: str, *notes: str) -> None:
        self._title = title
        self._shapes: list[str] = []
        self.y = 32.0
        self.text(MARGIN, self.y, title, size=16, bold=True)
        self.y += 2
        for note in notes:
            self.note(note)
        self.y += 14

    def note(self, text: str) -> None:
        self.y += 17
        self.text(MARGIN, self.y, text, colour="muted")

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        colour: str = "ink",
        anchor: str = "start",
        size: int = 12,
        bold: bool = False,
        room: float = RIGHT - MARGIN,
        upright: bool = False,
    ) -> None:
        style = f'font-size="{size}" text-anchor="{anchor}" fill="{_COLOURS[colour][0]}"'
        style += ' font-weight="600"' if bold else ""
        style += f' transform="rotate(-90 {x:.1f} {y:.1f})"' if upright else ""
        shown = _escaped(_fitted(_one_line(text), room, size * (1.1 if bold else 1)))
        self._shapes.append(f'<text x="{x:.1f}" y="{y:.1f}" {style}>{shown}</text>')

    def box(self, x: float, y: float, width: float, height: float, colour: str, tip: str = "") -> None:
        place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
        end = f"><title>{_escaped(tip)}</title></rect>" if tip else "/>"
        self._shapes.append(f'<rect {place} fill="{_COLOURS[colour][0]}"{end}')

    def line(self, x1: float, y1: float, x2: float, y2: float, colour: str = "rule") -> None:
        path = f"M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}"
        self._shapes.append(f'<path d="{path}" stroke="{_COLOURS[colour][0]}"/>')

    def dot(self, x: float, y: float, radius: float, colour: str) -> None:
        place = f'cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}"'
        self._shapes.append(f'<circle {place} fill="{_COLOURS[colour][0]}"/>')

    def legend(self, colours: dict[str, str]) -> None:
        x = float(MARGIN)
        for label, colour in colours.items():
            room = min(text_width(label), 200)
            if x + 15 + room > RIGHT:
                x, self.y = MARGIN, self.y + 18
            self.box(x, self.y, 10, 10, colour)
            self.text(x + 15, self.y + 9, label, room=room)
            x += room + 28
        self.y += 24

    def finish(self, description: str) -> Chart:
        height = round(self.y + 16)
        paper, rule = _COLOURS["paper"][0], _COLOURS["rule"][0]
        lines = (
            f'<svg xmlns="http://www.w3.org/2000/svg" class="chart" role="img" width="{WIDTH}" '
            f'height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="Helvetica,Arial,sans-serif">',
            f"<title>{_escaped(self._title)}</title>",
            f"<desc>{_escaped(description)}</desc>",
            f"<style>{STYLE}</style>",
            f'<rect x=".5" y=".5" width="{WIDTH - 1}" height="{height - 1}" rx="10" '
            f'fill="{paper}" stroke="{rule}"/>',
            *self._shapes,
            "</svg>\n",
        )
        return Chart(self._title, description, "\n".join(lines))


def text_width(text: str, size: float = 12) -> float:
    """Estimates the width in pixels, as the reader's fonts are not known."""
    return size * sum(map(_letter_width, _one_line(text)))


def _letter_width(letter: str) -> float:
    if letter in "mwMW@…" or unicodedata.east_asian_width(letter) in ("W", "F"):
        return _WIDE
    return _NARROW if letter in " fijlrt.,:;-/()" else _USUAL


def _fitted(text: str, room: float, size: float) -> str:
    if text_width(text, size) <= room:
        return text
    text = text[: int(room / size / _NARROW)]
    while text and text_width(text + "…", size) > room:
        text = text[:-1]
    return text + "…"


def _one_line(text: str) -> str:
    """Flattens text, and replaces what XML forbids: controls, U+FFFE and U+FFFF."""
    return " ".join(printable(text).split()).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def _escaped(text: str) -> str:
    return html.escape(_one_line(text), quote=False)


def count_ticks(largest: int, most: int = 5) -> range:
    """Round steps from 0 that reach `largest`."""
    steps = (digit * 10**power for power in range(19) for digit in (1, 2, 5))
    step = next(step for step in steps if step * most >= largest)
    return range(0, largest + step, step)


def times(ratio: float) -> str:
    return f"{ratio:,.0f}{TIMES}" if 100 <= ratio < 1e6 else f"{ratio:.3g}{TIMES}"


@dataclass(frozen=True, slots=True)
class LogScale:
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
