"""What a sandbox holds, and how to take it back: this process's descendants, and a scratch folder."""

import contextlib
import os
import shutil
import signal
import subprocess
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

_PROC = Path("/proc")


def descendants() -> list[int]:
    children_of = _listed_children if (_PROC / "thread-self/children").exists() else _scanned_children()
    family = list(children_of(os.getpid()))
    for pid in family:
        family.extend(children_of(pid))
    return family


def resident_bytes(family: list[int]) -> int:
    pages = 0
    for pid in family:
        with contextlib.suppress(OSError, IndexError):
            pages += int((_PROC / f"{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE")


def signal_descendants(number: signal.Signals) -> None:
    for pid in descendants():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def kill_descendants() -> None:
    """Orphans come back to us as their parents die, so repeat until no child is left."""
    with contextlib.suppress(ChildProcessError):
        while True:
            signal_descendants(signal.SIGKILL)
            os.wait()


def _listed_children(pid: int) -> list[int]:
    children: list[int] = []
    with contextlib.suppress(OSError):
        for thread in (_PROC / f"{pid}/task").iterdir():
            with contextlib.suppress(OSError):
                children += map(int, (thread / "children").read_text().split())
    return children


def _scanned_children() -> Callable[[int], list[int]]:
    children: defaultdict[int, list[int]] = defaultdict(list)
    for stat in _PROC.glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):
            children[int(stat.read_bytes().rpartition(b")")[2].split()[1])].append(int(stat.parent.name))
    return children.__getitem__


def folder_bytes(folder: Path) -> int:
    total, pending = 0, [str(folder)]
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):
                    total += entry.stat(follow_symlinks=False).st_blocks * 512
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
    return total


def remove_folder(folder: Path) -> None:
    """However deep a row has nested it, or locked it."""
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        # These have no limit on depth, and follow no link that they meet.
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            with contextlib.suppress(OSError):
                subprocess.run([*command, "--", folder], capture_output=True, check=False)
