"""What every container provides."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path

from release.sources.row import Fields

ROW_LIMIT = 64 * 2**20  # characters
TOO_LONG = f"is longer than the limit of {ROW_LIMIT:,} characters for one row"


@dataclass(frozen=True, slots=True)
class BrokenRow:
    """Text that holds the place of a row but cannot be read as one."""

    text: str
    cause: str
    field: str | None = None


Rows = Generator[Fields | BrokenRow, None, None]


@dataclass(frozen=True, slots=True)
class Container:
    name: str
    recognises: Callable[[Path, str], bool]  # given a file's first characters, or "" for a folder
    read: Callable[[Path], Rows]  # raises InputError where the rest of the source cannot be trusted
