"""Reading the files of a downloaded tree."""

import os
from pathlib import Path

from release.errors import InputError
from release.sources.containers.base import ROW_LIMIT, TOO_LONG
from release.sources.text import open_text, unicode_fault


def listing(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


def inside(file: Path, root: Path) -> Path:
    # What is read gets published, so a link in a downloaded tree must not reach the reader's own files.
    if not os.path.realpath(file).startswith(os.path.realpath(root).rstrip(os.sep) + os.sep):
        raise InputError("is a link to a file outside the source; replace it with a copy", file=file)
    if not file.is_file():
        raise InputError("is not a plain file", file=file)
    return file


def content(file: Path, root: Path) -> str:
    with open_text(inside(file, root)) as stream:
        if len(text := stream.read(ROW_LIMIT + 1)) > ROW_LIMIT:
            raise InputError(TOO_LONG, file=file)
    return text


def checked_content(file: Path, root: Path) -> str:
    """For text that goes into an entry without passing through a row."""
    if fault := unicode_fault(text := content(file, root)):
        raise InputError(fault, file=file)
    return text
