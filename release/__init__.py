"""Versioned GPU-kernel datasets in which every verdict and speedup is backed by evidence.

The names in `__all__` are the public API. Each is imported on first use, so that commands start quickly.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from release.api import build, check, ground, init, validate, write_jobs
    from release.audit.operations import query, run_audit, show
    from release.comparing.changes import diff
    from release.comparing.records import Change
    from release.entry import Entry
    from release.errors import CheckFailed, InputError
    from release.exporting.ledger import Exported
    from release.exporting.operations import export
    from release.pictures.report import Reported, report
    from release.progress import Progress
    from release.publishing.plan import Publication
    from release.publishing.procedure import publish
    from release.summary import Grounded, Shown, Summary
    from release.validation.contract import Device, Settings, SetupError, Shard, Status, Verdict
    from release.validation.doctor import Capability, doctor
    from release.verifying import Difference, verify

__all__ = [
    "Capability", "Change", "CheckFailed", "Device", "Difference", "Entry", "Exported", "Grounded",
    "InputError", "Progress", "Publication", "Reported", "Settings", "SetupError", "Shard", "Shown", "Status",
    "Summary", "Verdict", "build", "check", "diff", "doctor", "export", "ground", "init", "publish", "query",
    "report", "run_audit", "show", "validate", "verify", "write_jobs",
]  # fmt: skip

_HOMES = {
    "release.api": "build check ground init validate write_jobs",
    "release.audit.operations": "query run_audit show",
    "release.comparing.changes": "diff",
    "release.comparing.records": "Change",
    "release.entry": "Entry",
    "release.errors": "CheckFailed InputError",
    "release.exporting.ledger": "Exported",
    "release.exporting.operations": "export",
    "release.pictures.report": "Reported report",
    "release.progress": "Progress",
    "release.publishing.plan": "Publication",
    "release.publishing.procedure": "publish",
    "release.summary": "Grounded Shown Summary",
    "release.verifying": "Difference verify",
    "release.validation.contract": "Device Settings SetupError Shard Status Verdict",
    "release.validation.doctor": "Capability doctor",
}


def _load(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(home), name)
    raise AttributeError(f"module 'release' has no attribute {name!r}")


if not TYPE_CHECKING:  # a checker that saw it would accept any misspelt name
    __getattr__ = _load


def __dir__() -> list[str]:
    return __all__
