"""A text as words and punctuation: hashed to find copies, and MinHash-sketched to find similar ones."""

import functools
import hashlib
import re
from array import array
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from rensa import RMinHash, RMinHashLSH  # type: ignore[import-untyped]

_PHRASE_WORDS = 3
_LAST_COMMA = re.compile(rb",(?=[)\]}])")
_STATEMENT_ENDS = bytes.maketrans(b";{}", b"\n\n\n")

# Translating and splitting is five times quicker than a pattern. A word may start with a dot.
_IN_WORDS = bytes(byte for byte in range(256) if byte > 127 or chr(byte).isalnum() or chr(byte) in "_.\0")
_ONLY_WORDS = bytes(byte if byte in _IN_WORDS else ord(" ") for byte in range(256))
_SPACES, _STAND_INS = b" \t\n\r\v\f", b"stnrvf"  # no mark has a letter
_ONLY_MARKS = bytes.maketrans(_IN_WORDS + _SPACES + b"'", b" " * len(_IN_WORDS) + _STAND_INS + b'"')
_LINES_AGAIN = bytes.maketrans(b"tn", b"\t\n")

# Takes all of a text's marks, with a zero byte for each word, and newlines and tabs as the only spaces.
Layout = Callable[[bytes], bytes]

T = TypeVar("T")
Sketch: TypeAlias = RMinHash

_HASHES = 128
_SEED = 0


def _no_layout(marks: bytes) -> bytes:
    return marks.translate(None, _SPACES)


@dataclass(frozen=True)  # without slots, so that it can remember its outline
class Tokens:
    words: list[bytes]
    marks: list[bytes]  # what follows each word
    own_names: Set[bytes] = frozenset()

    @classmethod
    def of(cls, text: str, own_names: Set[bytes] = frozenset(), layout: Layout = _no_layout) -> "Tokens":
        padded = f" {text.strip()} ".replace(".", " .").encode(errors="surrogatepass")
        marks = b"\0".join(padded.translate(_ONLY_MARKS).split()).translate(_LINES_AGAIN, b"srvf")
        marks = _LAST_COMMA.sub(b"", layout(marks))
        return cls(padded.translate(_ONLY_WORDS).split(), marks.split(b"\0")[1:], own_names)

    @classmethod
    def joined(cls, parts: Sequence["Tokens"]) -> "Tokens":
        return cls(
            [word for part in parts for word in part.words],
            [mark for part in parts for mark in part.marks],
            {name for part in parts for name in part.own_names},
        )

    def digest(self) -> bytes:
        """A hash that ignores comments, layout and a consistent renaming."""
        uses = list(filter(self.own_names.__contains__, self.words))
        numbers = {name: number for number, name in enumerate(dict.fromkeys(uses))}
        pattern = array("I", map(numbers.__getitem__, uses)).tobytes()
        return hashlib.sha256(self._outline + pattern).digest()[:16]

    def statements(self) -> list[bytes]:
        return self._outline.translate(_STATEMENT_ENDS, b" \t").split() or [b""]

    def phrases(self) -> list[bytes]:
        """Every run of a few words: finer than statements, and slower."""
        both = self._anonymised(), self.marks
        columns = (each[start:] for start in range(_PHRASE_WORDS) for each in both)
        return list(map(b" ".join, zip(*columns, strict=False))) or [self._outline]

    def _anonymised(self) -> list[bytes]:
        """The words, with each name that the text itself declares replaced by `$`."""
        return list(map(dict.fromkeys(self.own_names, b"$").get, self.words, self.words))

    @functools.cached_property
    def _outline(self) -> bytes:
        tokens = [b""] * (2 * len(self.words))
        tokens[::2], tokens[1::2] = self._anonymised(), self.marks
        return b" ".join(tokens)


def sketch_of(pieces: list[bytes]) -> Sketch:
    sketch = RMinHash(_HASHES, _SEED)
    sketch.update(pieces)
    return sketch


class SketchIndex(Generic[T]):
    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        # The fewest bands that find 99% of the pairs at the threshold; more would only add false candidates.
        bands = next(n for n in (4, 8, 16, 32, 64) if (1 - threshold ** (_HASHES // n)) ** n < 0.01)
        self._bands = RMinHashLSH(threshold, _HASHES, bands)
        self._sketches: list[Sketch] = []
        self._values: list[T] = []

    def add(self, sketch: Sketch, value: T) -> None:
        self._bands.insert(len(self._values), sketch)
        self._sketches.append(sketch)
        self._values.append(value)

    def similar(self, sketch: Sketch) -> list[tuple[float, T]]:
        """The values above the threshold, with their similarity: closest first, then in order of adding."""
        sketches, least = self._sketches, self._threshold
        candidates = self._bands.query(sketch)
        found = [(-alike, key) for key in candidates if (alike := sketch.jaccard(sketches[key])) >= least]
        return [(-negated, self._values[key]) for negated, key in sorted(found)]
