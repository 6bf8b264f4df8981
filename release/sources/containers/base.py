"""What every container provides, and helpers that read the files of a downloaded tree safely."""

import os
import re
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path

from release.model.errors import InputError
from release.model.text import unicode_fault
from release.sources.containers.unpacking import open_text
from release.sources.row import Fields

ROW_LIMIT = 64 * 2**20  # characters
TOO_LONG = f"is longer than the limit of {ROW_LIMIT:,} characters for one row"

TRUNCATED = "the file ends before this row does; it is truncated"
_NUMBERED = re.compile(r"(\d+)_.+")
LEVEL_FOLDER = re.compile(r"level_?(\d+)")


@dataclass(frozen=True, slots=True)
class BrokenRow:
    """Text that holds the place of a row but cannot be read as one."""

    text: str
    cause: str
    field: str | None = None


Rows = Generator[Fields | BrokenRow, None, None]


@dataclass(frozen=True, slots=True)
class Container:
    """A kind of file that holds rows."""

    name: str
    recognises: Callable[[Path, str], bool]  # given the file and its first characters
    read: Callable[[Path], Rows]  # raises InputError where the rest of the source cannot be trusted


@dataclass(frozen=True, slots=True)
class Tree:
    """A dataset's layout of folders, read as rows in that dataset's format."""

    name: str
    recognises: Callable[[Path], object]
    read: Callable[[Path], Rows]
    rank: int = 0  # where several recognise a folder, the lowest reads it, and then the first listed
    is_deep: bool = False  # it finds its files at any depth, so only a source's top folder is tried


def find_files(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


def inside(file: Path, root: Path) -> Path:
    # What is read gets published, so a link in a downloaded tree must not reach the reader's own files.
    if not os.path.realpath(file).startswith(os.path.realpath(root).rstrip(os.sep) + os.sep):
        raise InputError("is a link to a file outside the source; replace it with a copy", file=file)
    if not file.is_file():
        raise InputError("is not a plain file", file=file)
    return file


def file_text(file: Path, root: Path) -> str:
    with open_text(inside(file, root)) as stream:
        if len(text := stream.read(ROW_LIMIT + 1)) > ROW_LIMIT:
            raise InputError(TOO_LONG, file=file)
    return text


def checked_text(file: Path, root: Path) -> str:
    """Reads valid Unicode only, for text that goes into an entry without passing through a row."""
    if fault := unicode_fault(text := file_text(file, root)):
        raise InputError(fault, file=file)
    return text


def numbered_files(folder: Path) -> list[tuple[int | None, Path]]:
    files = (file for file in find_files(folder, "*.py") if file.name != "__init__.py")
    found = [(int(match[1]) if (match := _NUMBERED.fullmatch(file.stem)) else None, file) for file in files]
    return sorted(found, key=lambda each: each[0] or 0)
