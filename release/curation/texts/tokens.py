"""A text as its words and the punctuation between them: hashed to find copies, and shingled for likeness."""

import functools
import hashlib
import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass

_SHINGLE_WORDS = 3
_LAST_COMMA = re.compile(rb",(?=[)\]}])")

# Translating and splitting is five times quicker than a pattern. A word may start with a dot.
_IN_WORDS = bytes(byte for byte in range(256) if byte > 127 or chr(byte).isalnum() or chr(byte) in "_.")
_ONLY_WORDS = bytes(byte if byte in _IN_WORDS else ord(" ") for byte in range(256))
_SPACES, _STAND_INS = b" \t\n\r\v\f", b"stnrvf"  # letters occur in no mark
_ONLY_MARKS = bytes.maketrans(_IN_WORDS + _SPACES, b" " * len(_IN_WORDS) + _STAND_INS)
_SPACES_AGAIN = bytes.maketrans(_STAND_INS, _SPACES)

Tidy = Callable[[bytes], bytes]


def without_layout(mark: bytes) -> bytes:
    return _LAST_COMMA.sub(b"", b"".join(mark.split())).replace(b"'", b'"') or b" "


@dataclass(frozen=True, slots=True)
class Tokens:
    words: list[bytes]
    marks: list[bytes]  # what follows each word
    own_names: Set[bytes] = frozenset()

    @classmethod
    def of(cls, text: str, own_names: Set[bytes] = frozenset(), tidy: Tidy = without_layout) -> "Tokens":
        padded = f" {text.strip()} ".replace(".", " .").encode(errors="surrogatepass")
        marks = padded.translate(_ONLY_MARKS).split()[1:]
        return cls(padded.translate(_ONLY_WORDS).split(), list(map(_remembering(tidy), marks)), own_names)

    @classmethod
    def joined(cls, parts: Sequence["Tokens"]) -> "Tokens":
        return cls(
            [word for part in parts for word in part.words],
            [mark for part in parts for mark in part.marks],
            {name for part in parts for name in part.own_names},
        )

    def digest(self) -> bytes:
        """The same for texts that differ in comments, layout and a consistent renaming."""
        in_order = dict.fromkeys(filter(self.own_names.__contains__, self.words))
        numbers = {name: b"$%d" % number for number, name in enumerate(in_order)}
        text = b" ".join([*map(numbers.get, self.words, self.words), *self.marks])
        return hashlib.sha256(text).digest()[:16]

    def shingles(self) -> list[bytes]:
        """Runs of words in which all of the text's own names are one."""
        words = list(map(dict.fromkeys(self.own_names, b"$").get, self.words, self.words))
        columns = (each[start:] for start in range(_SHINGLE_WORDS) for each in (words, self.marks))
        return list(map(b"".join, zip(*columns, strict=False))) or [b" ".join(words + self.marks)]


@functools.cache
def _remembering(tidy: Tidy) -> Tidy:
    """Few marks are distinct."""
    return functools.lru_cache(maxsize=1 << 14)(lambda mark: tidy(mark.translate(_SPACES_AGAIN)))
