"""The errors that users see."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

Location = str | os.PathLike[str]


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
