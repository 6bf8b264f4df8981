"""Content-addressed files that appear whole or not at all. There is no lock."""

import contextlib
import dataclasses
import hashlib
import json
import math
import os
import time
from pathlib import Path
from typing import TypeVar

from ..contract import SetupError, from_json, replacing, to_line
from .request import Build

T = TypeVar("T")

DEFAULT_GB = 20.0
_TRIMS_PER_FILL = 10
_IN_USE_SECONDS = 600.0  # a library that is removed before its kernel has run must be built again


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._limit = _limit_in_bytes()
        self._added = 0  # bytes since the last trim
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(f"cannot create the build cache {folder}: {error.strerror}") from None

    def get(self, kind: type[T], key: str) -> T | None:
        path = self.folder / f"{key}.json"
        try:
            record = from_json(kind, json.loads(path.read_bytes()))
        except (OSError, ValueError):
            return None
        _mark_used(path)
        return record

    def put(self, key: str, record: object) -> None:
        self._write(f"{key}.json", to_line(record).encode())

    def get_build(self, key: str) -> Build | None:
        build = self.get(Build, key)
        if build is None or build.library is None:
            return build
        library = self.folder / build.library
        _mark_used(library)
        return dataclasses.replace(build, library=str(library)) if library.is_file() else None

    def put_build(self, key: str, build: Build) -> None:
        """Stores the library's bare name, so that the folder can be moved."""
        self.put(key, dataclasses.replace(build, library=build.library and Path(build.library).name))

    def put_library(self, content: bytes) -> str:
        if self._added > self._limit / _TRIMS_PER_FILL:
            self.trim(spare_seconds=_IN_USE_SECONDS)
        return str(self._write(f"{hashlib.sha256(content).hexdigest()[:32]}.so", content))

    def trim(self, spare_seconds: float = -math.inf) -> None:
        """Removes the least recently used files until the rest fit the limit."""
        if not self._added:
            return
        self._added, files = 0, []
        for path in self.folder.iterdir():
            with contextlib.suppress(OSError):  # another process may be trimming too
                status = path.stat()
                files.append((status.st_mtime, status.st_size, path))
        excess = sum(size for _, size, _ in files) - self._limit
        for used, size, path in sorted(files):
            if excess <= 0 or time.time() - used < spare_seconds:
                break
            with contextlib.suppress(OSError):
                path.unlink()
            excess -= size

    def _write(self, name: str, content: bytes) -> Path:
        self._added += len(content)
        with replacing(self.folder / name) as file:
            file.write(content)
        return self.folder / name


def _mark_used(path: Path) -> None:
    with contextlib.suppress(OSError):
        os.utime(path)


def _limit_in_bytes() -> float:
    text = os.environ.get("KERNEL_RELEASE_CACHE_GB") or str(DEFAULT_GB)
    try:
        limit = float(text)
    except ValueError:
        limit = math.nan
    if not limit >= 0:
        raise SetupError(f"KERNEL_RELEASE_CACHE_GB: expected a number of gigabytes, found {text!r}")
    return limit * 2**30
