"""The errors that users see, and the phrases that their messages share. Users' text is always quoted."""

import difflib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

Location = str | os.PathLike[str]

_LONGEST_QUOTE = 60
_LONGEST_LIST = 20


class CheckFailed(Exception):
    """The input was read, and fails a gate or a check. Commands print it and exit with code 1."""


class InputError(Exception):
    """Bad usage or unreadable input. Commands print it and exit with code 2."""

    def __init__(
        self, cause: str, *, file: object = None, row: int | None = None, field: str | None = None
    ) -> None:
        self.cause, self.file, self.row, self.field = cause, file, row, field
        place = [str(file or ""), f"row {row}" if row is not None else "", f"field {field}" if field else ""]
        where = ", ".join(filter(None, place))
        super().__init__(f"{where}: {cause}" if where else cause)


@contextmanager
def file_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(error.strerror or str(error), file=error.filename) from error


def describe(value: object) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case dict():
            return "a set of fields"
        case list():
            return "a list"
    text = repr(value)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def listing(names: Iterable[object], longest: int = _LONGEST_LIST) -> str:
    quoted = [describe(name) for name in dict.fromkeys(names)]
    return ", ".join(quoted[:longest]) + (", ..." if len(quoted) > longest else "")


def choose_from(choices: Iterable[object], wanted: str) -> str:
    """Suggests the near miss if there is one, or else lists the choices."""
    spellings = {str(choice).lower(): choice for choice in choices}
    for match in difflib.get_close_matches(wanted.lower(), spellings, n=1):
        return f"did you mean {describe(spellings[match])}?"
    return f"choose from {listing(spellings.values())}"


def require_known(what: str, names: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        choices = f"choose from {', '.join(dict.fromkeys(known))}" if known else "the release has none"
        raise InputError(f"there is no {what} {unknown[0]!r}; {choices}")
