"""What a row may read: the system and its tools, without the folders where users keep secrets."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from .variables import PRIVATE_VARIABLES, named_paths

_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/nix/store", "/proc", "/sys")
# The rest of /etc may hold credentials.
_SYSTEM_SETTINGS = (
    "ld.so.*",
    "passwd",
    "group",
    "nsswitch.conf",
    "localtime",
    "*-release",
    "*_version",
    "nvidia",
)
_PYTHON_PARTS = ("pyvenv.cfg", "bin", "lib", "include")
_PACKAGE = Path(__file__).resolve().parents[1]


def readable_paths(scratch: Path) -> list[str]:
    system = [Path(folder).resolve() for folder in _SYSTEM_FOLDERS]
    private = _private_paths(scratch, system)
    # A search path may name the home folder, a checkout or the user's project, which hold more than tools.
    project = Path("/proc/self/cwd").resolve()
    tools = [path for path in _search_paths() if not _holds_any(path, private) and path != project]
    parts = [part for folder in system for part in _without(folder, private)]
    return [*map(str, (*parts, *tools, _PACKAGE)), *matches("/etc", _SYSTEM_SETTINGS)]


def matches(folder: str, patterns: tuple[str, ...]) -> list[str]:
    return [str(path) for pattern in patterns for path in Path(folder).glob(pattern)]


def _private_paths(scratch: Path, system: list[Path]) -> list[Path]:
    home = Path.home()
    paths = [home, home / ".local" / "share", home / ".cache", scratch.parent]
    paths += [Path(os.environ[name]) for name in PRIVATE_VARIABLES if os.environ.get(name)]
    if _PACKAGE.parent.name not in ("site-packages", "dist-packages"):
        paths.append(_PACKAGE.parent)
    private: list[Path] = []
    for path in map(Path.resolve, paths):
        # Some accounts have / or /usr for a home, and nothing would run without those.
        private += path.glob(".*") if _holds_any(path, system) else [path]
    return private


def _search_paths() -> list[Path]:
    paths = [sys.prefix, sys.base_prefix, *sys.path]
    # These serve where the environment's own folder is private.
    paths += [f"{prefix}/{part}" for prefix in (sys.prefix, sys.base_prefix) for part in _PYTHON_PARTS]
    paths += named_paths()
    compilers = filter(None, map(shutil.which, ("nvcc", "hipcc", "c++", os.environ.get("CXX", "c++"))))
    paths += [str(Path(compiler).resolve().parents[1]) for compiler in compilers]
    return [Path(os.path.realpath(path)) for path in paths if Path(path).is_absolute()]


def _without(folder: Path, private: list[Path]) -> Iterator[Path]:
    """Landlock can only grant whole trees, so a hole is made by granting everything around it."""
    if not _holds_any(folder, private):
        yield folder
    elif folder not in private:
        with contextlib.suppress(OSError):
            for entry in folder.iterdir():
                if not entry.is_symlink():  # granting a link would grant its target
                    yield from _without(entry, private)


def _holds_any(folder: Path, paths: list[Path]) -> bool:
    return any(path.is_relative_to(folder) for path in paths)
