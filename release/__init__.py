"""Versioned GPU-kernel datasets in which every verdict and speedup is backed by evidence.

The names in `__all__` are the public API. Each is imported on first use, so that commands start quickly.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from release.api import build, check, ground, init, validate, write_jobs
    from release.audit.operations import query, run_audit, show
    from release.entry import Entry
    from release.errors import CheckFailed, InputError
    from release.progress import Progress
    from release.summary import Grounded, Shown, Summary
    from validation.settings import Device, Settings, SetupError, Shard
    from validation.targets.doctor import Capability, doctor
    from validation.verdict import Status, Verdict

__all__ = [
    "Capability", "CheckFailed", "Device", "Entry", "Grounded", "InputError", "Progress", "Settings",
    "SetupError", "Shard", "Shown", "Status", "Summary", "Verdict", "build", "check", "doctor", "ground",
    "init", "query", "run_audit", "show", "validate", "write_jobs",
]  # fmt: skip

_HOMES = (
    "validation.settings",
    "validation.verdict",
    "release.errors",
    "release.progress",
    "release.summary",
    "release.api",
    "release.audit.operations",
    "validation.targets.doctor",
)


def __getattr__(name: str) -> object:
    if name in __all__:
        for home in map(importlib.import_module, _HOMES):
            if hasattr(home, name):
                return getattr(home, name)
    raise AttributeError(f"module 'release' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
