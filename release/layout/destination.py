"""Putting a file or folder in place whole, and only over one that the same command wrote."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from release.errors import InputError
from release.layout.exchange import exchange


@contextmanager
def replacing(path: Path, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """Gives a path to write at. What is there takes the place of `path` unless the block raises."""
    path = Path(os.path.abspath(path))  # noqa: PTH100, as resolving would follow a link
    if Path.cwd().is_relative_to(path):
        raise InputError("would replace the working folder; choose another --out", file=path)
    _refuse_foreign(path, is_ours)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".release-writing-", dir=path.parent) as work:
        draft = Path(work) / f"new{path.suffix}"
        yield draft
        if draft.is_file():  # syncing each of a folder's 100,000 files could take minutes
            with draft.open("rb") as file:
                os.fsync(file.fileno())
        _refuse_foreign(path, is_ours)  # writing can take minutes
        if not os.path.lexists(path) or (draft.is_file() and path.is_file()):
            draft.replace(path)
        else:
            _swap(draft, path)


def starts_with(path: Path, *openings: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(max(map(len, openings))).startswith(openings)


def _refuse_foreign(path: Path, is_ours: Callable[[Path], bool]) -> None:
    if os.path.lexists(path) and (path.is_symlink() or not is_ours(path)):
        cause = "is, or holds, something that this command did not write; move it, or choose another --out"
        raise InputError(cause, file=path)


def _swap(draft: Path, path: Path) -> None:
    try:
        exchange(draft, path)
    except OSError:  # NFS, for one, cannot do it in one step
        old = path.rename(draft.with_name("old"))
        try:
            draft.rename(path)
        except BaseException:
            old.rename(path)
            raise
