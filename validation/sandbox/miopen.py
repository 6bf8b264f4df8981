"""Gives a child a private copy of the kernels that MIOpen has compiled and tuned for the user.

MIOpen fails where it cannot write to these folders. They cannot be shared, since one row could then leave
code in them for another's reference to run.
"""

import contextlib
import os
import shutil
from pathlib import Path

WANTED = "KERNEL_RELEASE_MIOPEN"  # set for the children that may call it

_FOLDERS = {"MIOPEN_CUSTOM_CACHE_DIR": ".cache/miopen", "MIOPEN_USER_DB_PATH": ".config/miopen"}
# Its own files and no others, because users point those variables at /tmp.
_DATABASES = ("*.ukdb", "*/*.ukdb", "*.udb", "*.udb.txt", "*.updb.txt", "*.ufdb.txt")
_LARGEST_BYTES = 256 << 20


def move_into(scratch: Path) -> None:
    """Called while HOME is still the user's."""
    is_wanted = os.environ.pop(WANTED, None)
    for variable, usual in _FOLDERS.items():
        chosen = os.environ.get(variable)
        if is_wanted:
            _copy_databases(Path(chosen or f"~/{usual}").expanduser(), scratch / usual)
        if chosen:
            os.environ[variable] = str(scratch / usual)


def _copy_databases(source: Path, destination: Path) -> None:
    for path in (path for pattern in _DATABASES for path in source.glob(pattern)):
        with contextlib.suppress(OSError):  # MIOpen then starts cold
            if path.is_file() and not path.is_symlink() and path.stat().st_size <= _LARGEST_BYTES:
                copy = destination / path.relative_to(source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy.with_suffix(".part")).rename(copy)
