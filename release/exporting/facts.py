"""What goes with every exported row: where it comes from, under which licence, and what was found."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

from release.entry import Entry
from release.layout.manifest import EXPORTER
from release.validation.contract import RULES, Severity, Status


@dataclass(frozen=True, slots=True, kw_only=True)
class Facts:
    """Each field is the entry's of that name, unless `of` is given another value."""

    generator: str = EXPORTER
    id: str
    name: str
    kind: str
    task_id: str
    kernel_id: str | None
    subset: str
    split: str
    level: str | None
    language: str | None
    convention: str | None
    entry_point: str | None
    status: str
    speedup: float | None
    speedup_low: float | None
    speedup_high: float | None
    device: str | None
    baseline: str | None
    ported: bool | None
    license: str | None
    release_version: str

    @classmethod
    def of(cls, entry: Entry, **others: Any) -> Self:
        columns = vars(entry)
        taken = {each.name: columns[each.name] for each in dataclasses.fields(cls) if each.name in columns}
        return cls(**taken | others)


def has_passed(entry: Entry) -> bool | None:
    """None unless the judge decided: a duplicate is rejected, and may well be right."""
    if entry.status in (Status.VERIFIED, Status.EMULATED):
        return True
    return False if failure_of(entry) else None


def failure_of(entry: Entry) -> str | None:
    """The code of the first finding for which the judge rejects it."""
    errors = (finding.code for finding in entry.findings if finding.severity is Severity.ERROR)
    return next((code for code in errors if code in RULES), None)
