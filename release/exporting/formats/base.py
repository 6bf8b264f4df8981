"""What an export format consists of, the facts that go with each row, and reasons to leave a row out."""

import dataclasses
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from release.exporting.choosing import Ledger, Refusal
from release.exporting.dialogue import Template
from release.exporting.tables import table_draft
from release.model.entry import Entry, Kind
from release.store.manifest import EXPORTER
from release.validation.contract import Convention


@dataclass(frozen=True, slots=True)
class Request:
    """One export in progress."""

    path: Path  # where it will be put; scratch files may go beside it
    draft: Any  # what to write into, from the format's `draft`
    ledger: Ledger
    reasoning: bool
    pairs_per_task: int | None
    template: Template | None


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    suffixes: tuple[str, ...]  # none for a folder
    options: tuple[str, ...]  # those of `export` that only some formats take
    refusal: Refusal
    write: Callable[[Iterable[Entry], Request], int]  # returns the number of rows
    # An open file, or a folder. It takes the path, and whether to replace what the user changed.
    draft: Callable[[Path, bool], AbstractContextManager[Any]] = table_draft
    takes_wrong: bool = False  # beside the chosen entries, it gets the kernels that the judge failed


def without_module(entry: Entry) -> str | None:
    if entry.kind is Kind.QA:
        return "a question and its answer"
    if not entry.reference_code:
        return "it has no PyTorch reference"
    if entry.convention not in (Convention.MODEL, Convention.EXTENSION) or entry.task_files:
        return "its task is not one PyTorch module"
    return None


def without_kernel(entry: Entry) -> str | None:
    return None if entry.kernel_code else "it has no kernel"


def with_files(entry: Entry) -> str | None:
    return "its kernel has further files, which this format cannot hold" if entry.files else None


@dataclass(frozen=True, slots=True, kw_only=True)
class Facts:
    """The entry's columns that go with every exported row."""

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
