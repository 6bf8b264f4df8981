"""One difference between two versions."""

from dataclasses import dataclass
from enum import StrEnum


class ChangeKind(StrEnum):
    """In the order in which they are reported. One entry can differ in several ways."""

    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    VERDICT = "verdict"
    SPLIT = "split"
    SPEEDUP = "speedup"


@dataclass(frozen=True, slots=True)
class Standing:
    """An entry as one version has it. The fields are its columns of the same names."""

    id: str
    split: str
    status: str
    device: str | None
    baseline: str | None
    speedup: float | None
    speedup_low: float | None
    speedup_high: float | None
    errors: tuple[str, ...]  # the codes of the findings that reject it


@dataclass(frozen=True, slots=True)
class Change:
    kind: ChangeKind
    subset: str
    name: str
    columns: tuple[str, ...]  # those that differ, for the kind `changed`
    old: Standing | None
    new: Standing | None
