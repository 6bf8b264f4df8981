"""How a run is carried out. Nothing here is part of a job's key."""

import os
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Device(StrEnum):
    AUTO = "auto"
    NONE = "none"
    CPU = "cpu"
    GPU = "gpu"


@dataclass(frozen=True, slots=True)
class Settings:
    device: Device = Device.AUTO
    targets: tuple[str, ...] = ()
    timeout: float = 60.0  # seconds for one call of a kernel
    memory_gb: float = 16.0  # host memory for one row's processes
    workers: int | None = None  # rows in flight; by default one per core


class SetupError(Exception):
    """This machine cannot do what the settings ask for."""


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kernel-release"


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
