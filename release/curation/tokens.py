"""A text as its words and the punctuation between them: hashed to find copies, and shingled for likeness."""

import functools
import hashlib
import operator
import re
from dataclasses import dataclass

from release.curation.code import ARGUMENTS, Code, read_code
from release.sources.formats.tritonbench import TEST_LINE

_SHINGLE_WORDS = 3
_WORD = re.compile(r"([\w.]\w*+)")
_CONTINUATION = re.compile(r"(?<=[,(\[{])\s++|\\\n\s*+|\n\s*+(?=[)\]}])")
_BLANK_LINES = re.compile(r"\n\s*\n")
_LAST_COMMA = re.compile(r",(?=[)\]}])")

# A statement at the top level, with the lines that are indented under it or close its brackets.
_DEFINITION = re.compile(r"\n(?:def (?!get_(?:init_)?inputs\b)|class )[^\n]*+(?:\n(?![^\s)])[^\n]*+)*+")
_SCAFFOLD = re.compile(
    rf"\n[ \t]*+(?:(?:def|class) \w++ *+(?:{ARGUMENTS})?[^:\n]*+:"
    r"|super\([^\n]*+|pass\b|(?:import|from) [^\n]*+)"
)
_TORCH = re.compile(r"\b(?:torch|nn|F)(?:\.nn)?(?:\.functional)?(?=\.)")
_NUMBER = re.compile(r"\b\d[\w.]*+(?:(?<=e)-\d++)?")


@dataclass(frozen=True, slots=True)
class Tokens:
    words: list[str]
    marks: list[str]  # what follows each word
    own_names: frozenset[str] = frozenset()

    @classmethod
    def of_code(cls, code: Code) -> "Tokens":
        parts = _WORD.split(code.text.rstrip())
        tidy = _python_marks if code.is_python else _marks
        return cls(parts[1::2], list(map(tidy, parts[2::2])), code.own_names)

    @classmethod
    def of_prose(cls, text: str) -> "Tokens":
        parts = _WORD.split(text)
        return cls(parts[1::2], list(map(_marks, parts[2::2])))

    @classmethod
    def of_computation(cls, source: str) -> "Tokens":
        """What a task computes, without its sizes, its inputs or the scaffold that all tasks share."""
        code = read_code(source.partition(TEST_LINE)[0])
        text = code.text
        if code.is_python:
            text = _TORCH.sub("torch", _SCAFFOLD.sub("", "".join(_DEFINITION.findall(text))))
        text = _NUMBER.sub("0", text if _WORD.search(text) else code.text)
        return cls.of_code(Code(text, code.own_names, is_python=False))  # indents no longer count

    @classmethod
    def joined(cls, parts: list["Tokens"]) -> "Tokens":
        return cls(
            [word for part in parts for word in part.words],
            [mark for part in parts for mark in part.marks],
            frozenset(name for part in parts for name in part.own_names),
        )

    def digest(self) -> bytes:
        """The same for texts that differ in comments, layout and a consistent renaming."""
        in_order = filter(self.own_names.__contains__, dict.fromkeys(self.words))
        numbers = {name: f"${number}" for number, name in enumerate(in_order)}
        text = " ".join([*map(numbers.get, self.words, self.words), *self.marks])
        return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:16]

    def shingles(self) -> list[str]:
        """Runs of words in which all of the text's own names are one."""
        blind = dict.fromkeys(self.own_names, "$")
        units = list(map(operator.add, map(blind.get, self.words, self.words), self.marks))
        runs = zip(*(units[start:] for start in range(_SHINGLE_WORDS)), strict=False)
        return list(map(" ".join, runs)) or [" ".join(units)]


@functools.lru_cache(maxsize=1 << 14)
def _marks(between: str) -> str:
    return _LAST_COMMA.sub("", "".join(between.split())).replace("'", '"')


@functools.lru_cache(maxsize=1 << 14)
def _python_marks(between: str) -> str:
    """Keeps the end of a statement and the depth of the next."""
    before, newline, after = _CONTINUATION.sub("", _BLANK_LINES.sub("\n", between)).rpartition("\n")
    depth = len(after) - len(after.lstrip("\t"))
    return f"{_marks(before)}\n{depth}{_marks(after)}" if newline else _marks(after)
