"""Swapping two folders in one step, where the system can."""

import ctypes
import os
from pathlib import Path

_AT_FDCWD = -100
_SWAP = 2  # Linux's RENAME_EXCHANGE and macOS's RENAME_SWAP


def exchange(first: Path, second: Path) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    one, other = os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        failed = libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _SWAP)
    elif hasattr(libc, "renamex_np"):
        failed = libc.renamex_np(one, other, _SWAP)
    else:
        raise OSError("this system cannot exchange two folders")
    if failed:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(first))
