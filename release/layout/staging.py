"""Changing several things in a folder at once, under a lock that dies with its process.

While the folder is changed, a hard-linked copy stands in for it; two exchanges put the copy there and
take it away. So its path always leads to a whole release, and a shell that sits in it stays there.
Where that cannot be done (a mount point, NFS), the staged files are marked ready and moved in one by
one, and the next build finishes a move that was cut short.
"""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from release.layout.exchange import exchange

WORK_FOLDER = ".release-staging"


class Stage:
    """Each thing put in `folder` replaces its namesake in `out` on `commit`."""

    def __init__(self, out: Path, work: Path, locks: ExitStack) -> None:
        self.out, self.work, self.folder, self._locks = out, work, work / "new", locks
        self.folder.mkdir()

    def commit(self) -> None:
        for path in self.folder.rglob("*"):
            if not path.is_symlink():
                _sync(path)
        understudy = self.work / "understudy"
        if self._stand_in(understudy):
            _move_in(self.folder, understudy)  # that path now leads to the real folder
            exchange(self.out, understudy)
        else:
            _move_in(self.folder.rename(self.work / "ready"), self.out)

    def _stand_in(self, understudy: Path) -> bool:
        if self.work.parent == self.out:
            return False
        try:
            shutil.copytree(self.out, understudy, symlinks=True, copy_function=os.link)
            fcntl.flock(self._locks.enter_context(_opened(understudy)), fcntl.LOCK_EX)
            exchange(self.out, understudy)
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
            with contextlib.suppress(OSError):  # a mount point, or a parent that is not ours
                inside.rename(beside)
            yield Stage(out, inside if inside.exists() else beside, locks)
        finally:
            with contextlib.suppress(OSError):
                for work in (inside, beside):
                    _clear(work, out)
                if is_new:
                    out.rmdir()  # succeeds only if nothing was built


@contextmanager
def locked(folder: Path, on_wait: Callable[[], None]) -> Iterator[None]:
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


def _clear(work: Path, out: Path) -> None:
    if (work / "ready").exists():
        _move_in(work / "ready", out)
    if work.exists():
        for folder, _, _ in os.walk(work):
            with contextlib.suppress(OSError):
                Path(folder).chmod(0o700)  # the copy of a read-only folder could not be emptied
        shutil.rmtree(work)


def _move_in(source: Path, target: Path) -> None:
    # Folders first, so that the card never names files that are not there yet.
    for path in sorted(source.iterdir(), key=Path.is_file):
        if path.is_dir() and (target / path.name).exists():
            (target / path.name).rename(source.with_name(f"old-{path.name}"))
        path.replace(target / path.name)


def _sync(path: Path) -> None:
    with _opened(path) as descriptor:
        os.fsync(descriptor)


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
