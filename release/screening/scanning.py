"""Finding and hiding secrets and personal paths in one text."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from release.screening.patterns import PATTERNS, REDACTED, Leak, Pattern
from release.text import storable


@dataclass(frozen=True, slots=True, order=True)
class Hit:
    """Says where, and never what."""

    start: int
    end: int
    leak: Leak
    noun: str


def scan(text: str) -> list[Hit]:
    """In the order of the text."""
    try:
        anchors = _anchor_finder()(text)
    except UnicodeEncodeError:  # a lone surrogate
        anchors = _anchor_finder()(text.encode(errors="replace").decode())
    return sorted({hit for anchor in set(anchors) for hit in _hits(text, anchor)}) if anchors else []


def hidden(text: str, hits: Iterable[Hit]) -> str:
    kept, position = [], 0
    for hit in hits:
        if hit.start >= position:
            kept += [text[position : hit.start], REDACTED]
        position = max(position, hit.end)
    return "".join([*kept, text[position:]])


def scrubbed(text: str) -> str:
    """For our own messages, which quote what a row or a tool said."""
    return hidden(text, scan(text))


@functools.lru_cache(maxsize=256)  # most rows without a verdict have the same message
def publishable(message: str) -> str:
    """A verdict's message can quote its machine's paths, and lone surrogates, which Parquet cannot hold."""
    return scrubbed(storable(message))


def _hits(text: str, anchor: str) -> Iterator[Hit]:
    for pattern in _patterns_at(anchor):
        position = -1
        while (position := text.find(anchor, position + 1)) >= 0:
            if (match := pattern.regex.match(text, position)) and pattern.is_real(match):
                pieces = pattern.pieces.finditer(text, *match.span(1)) if pattern.pieces else [match]
                yield from (Hit(*piece.span(1), pattern.leak, pattern.noun) for piece in pieces if piece[1])


@functools.cache
def _patterns_at(anchor: str) -> list[Pattern]:
    return [pattern for pattern in PATTERNS if anchor in pattern.anchors]


@functools.cache
def _anchor_finder() -> Callable[[str], list[str]]:
    """One pass for all anchors. Only the leftmost kinds of match use SIMD, which is five times quicker."""
    from ahocorasick_rs import AhoCorasick, MatchKind

    anchors = sorted({anchor for pattern in PATTERNS for anchor in pattern.anchors})
    return AhoCorasick(anchors, matchkind=MatchKind.LeftmostLongest).find_matches_as_strings
