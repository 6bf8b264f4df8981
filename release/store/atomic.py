"""Puts files and folders in place whole or not at all, and never over what someone else wrote."""

import ctypes
import importlib.util
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from release.model.errors import InputError
from release.validation.contract import cache_folder, digest, replacing

_AT_FDCWD = -100
_SWAP = 2  # Linux's RENAME_EXCHANGE and macOS's RENAME_SWAP

WORK_FOLDER = ".release-staging"
_IS_POSIX = importlib.util.find_spec("fcntl") is not None  # Windows cannot open, lock or exchange folders


@contextmanager
def replacing_own_file(path: Path, is_ours: Callable[[Path], bool]) -> Iterator[BinaryIO]:
    """Yields a draft, which takes the place of `path` unless the block raises or that is someone else's."""
    path = _prepared(path, is_ours)
    with replacing(path) as draft:
        yield draft
        _refuse_foreign(path, is_ours)  # writing can take minutes


@contextmanager
def replacing_own_folder(path: Path, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """The same for a folder. It is not synced, which for 100,000 files could take minutes."""
    path = _prepared(path, is_ours)
    with tempfile.TemporaryDirectory(prefix=".release-writing-", dir=path.parent) as work:
        (draft := Path(work, "new")).mkdir()
        yield draft
        _refuse_foreign(path, is_ours)
        if path.exists():
            _swap(draft, path)
        else:
            draft.rename(path)


def _prepared(path: Path, is_ours: Callable[[Path], bool]) -> Path:
    path = Path(os.path.abspath(path))  # noqa: PTH100, as resolving would follow a link
    if Path.cwd().is_relative_to(path):
        raise InputError("would replace the working folder; choose another --out", file=path)
    _refuse_foreign(path, is_ours)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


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


def exchange(first: Path, second: Path) -> None:
    """Swaps two folders in one step, or raises OSError where the system cannot."""
    libc: Any = ctypes.CDLL(None, use_errno=True) if _IS_POSIX else None
    one, other = os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        failed = libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _SWAP)
    elif hasattr(libc, "renamex_np"):
        failed = libc.renamex_np(one, other, _SWAP)
    else:
        raise OSError("this system cannot exchange two folders")
    if failed:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(first))


class Stage:
    """Each thing put in `folder` replaces the one of its name in `out` on `commit`, all at once.

    While `out` is changed, a hard-linked copy stands in for it; two exchanges put the copy there and take
    it away. So its path always leads to a whole release, and a shell that sits in it stays there. Where
    that cannot be done (a mount point, NFS, Windows), the staged files are marked ready and moved in one
    by one, and the next build finishes a move that was cut short.
    """

    def __init__(self, out: Path, work: Path, locks: ExitStack) -> None:
        self.out, self.work, self.folder, self._locks = out, work, work / "new", locks
        self.folder.mkdir()

    def commit(self) -> None:
        for path in self.folder.rglob("*"):
            if not path.is_symlink():
                _sync(path)
        copy = self.work / "copy"
        if self._stand_in(copy):
            _move_in(self.folder, copy)  # that path now leads to the real folder
            exchange(self.out, copy)
        else:
            _move_in(self.folder.rename(self.work / "ready"), self.out)

    def _stand_in(self, copy: Path) -> bool:
        if self.work.parent == self.out or not _IS_POSIX:
            return False
        try:
            shutil.copytree(self.out, copy, symlinks=True, copy_function=os.link)
            self._locks.enter_context(_flocked(copy, lambda: None))
            exchange(self.out, copy)
        except OSError:
            return False
        return True


@contextmanager
def staged(out: Path, on_wait: Callable[[], None]) -> Iterator[Stage]:
    out = out.resolve()
    is_new = not out.exists()
    inside, beside = out / WORK_FOLDER, out.with_name(f".{out.name}{WORK_FOLDER}")
    with locked(out, on_wait), ExitStack() as locks:
        try:
            for work in (inside, beside):
                _clear(work, out)
            inside.mkdir()
            with suppress(OSError):  # a mount point, or a parent that is not ours
                inside.rename(beside)
            yield Stage(out, inside if inside.exists() else beside, locks)
        finally:
            with suppress(OSError):
                for work in (inside, beside):
                    _clear(work, out)
                if is_new:
                    out.rmdir()  # succeeds only if nothing was built


def locked(folder: Path, on_wait: Callable[[], None]) -> AbstractContextManager[None]:
    """Creates the folder, and holds a lock on it that dies with the process."""
    return (_flocked if _IS_POSIX else _locked_by_file)(folder, on_wait)


@contextmanager
def _flocked(folder: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Locks the folder itself, which holds between users and containers, and leaves no file in a release."""
    import fcntl

    while True:
        folder.mkdir(parents=True, exist_ok=True)
        with _opened(folder) as descriptor:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            # The holder may have swapped or removed the folder while we waited.
            if folder.exists() and os.path.samestat(os.fstat(descriptor), folder.stat()):
                yield
                return


@contextmanager
def _locked_by_file(folder: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    import filelock

    lock = filelock.FileLock(cache_folder() / "locks" / digest(os.path.normcase(folder)))
    try:
        held = lock.acquire(blocking=False)
    except filelock.Timeout:
        on_wait()
        held = lock.acquire()
    with held:
        folder.mkdir(parents=True, exist_ok=True)
        yield


def _clear(work: Path, out: Path) -> None:
    if (work / "ready").exists():
        _move_in(work / "ready", out)
    if work.exists():
        for folder, _, _ in os.walk(work):
            with suppress(OSError):
                Path(folder).chmod(0o700)  # the copy of a read-only folder could not be emptied
        shutil.rmtree(work)


def _move_in(source: Path, target: Path) -> None:
    # Folders first, so that the card never names files that are not there yet.
    for path in sorted(source.iterdir(), key=Path.is_file):
        if path.is_dir() and (target / path.name).exists():
            (target / path.name).rename(source.with_name(f"old-{path.name}"))
        path.replace(target / path.name)


def _sync(path: Path) -> None:
    if _IS_POSIX:
        with _opened(path) as descriptor:
            os.fsync(descriptor)
    else:  # Windows syncs only files, and only those that it can open for writing
        with suppress(PermissionError, IsADirectoryError), path.open("r+b") as file:
            os.fsync(file.fileno())


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
