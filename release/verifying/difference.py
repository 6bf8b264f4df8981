"""What a check finds."""

import reprlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from release.errors import InputError

MISSING = "is missing"

_MOST_IN_A_FILE = 10
_LAST_DIGIT = 1.01e-4  # figures are rounded to four places, and a tie can fall either way on another machine
_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlevel = 200, 2


@dataclass(frozen=True, slots=True)
class Difference:
    file: str  # relative to the folder that was verified
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


def in_file(file: str, messages: Iterable[str]) -> Iterator[Difference]:
    """Names the first few, and counts the rest."""
    messages = iter(messages)
    yield from (Difference(file, message) for message in islice(messages, _MOST_IN_A_FILE))
    if more := sum(1 for _ in messages):
        yield Difference(file, f"and {more} more")


def fault_of(error: Exception) -> str:
    """Without the file's name, which the difference has."""
    if isinstance(error, InputError):
        return f"field {error.field}: {error.cause}" if error.field else error.cause
    if isinstance(error, FileNotFoundError):
        return MISSING
    return f"cannot be read: {getattr(error, 'strerror', None) or error}"


def mismatches(stated: object, found: object, place: str = "") -> Iterator[str]:
    """Between a JSON value in a file and the one that was recomputed."""
    if isinstance(stated, dict) and isinstance(found, dict):
        for key in {**found, **stated}:
            yield from mismatches(stated.get(key), found.get(key), f"{place}.{key}".lstrip("."))
    elif isinstance(stated, list) and isinstance(found, list) and len(stated) == len(found):
        for index, pair in enumerate(zip(stated, found, strict=True)):
            yield from mismatches(*pair, f"{place}[{index}]")
    elif not agree(stated, found):
        yield f"{place or 'its content'} is {_brief(stated)}, and should be {_brief(found)}"


def agree(stated: object, found: object) -> bool:
    if isinstance(found, float) and isinstance(stated, float):
        return abs(stated - found) <= _LAST_DIGIT
    return stated == found


def _brief(value: object) -> str:
    if isinstance(value, list):
        return f"a list of {len(value)}"
    return "absent" if value is None else _SHORT.repr(value)
