"""What an export format consists of, and the reasons that several have for leaving an entry out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from release.entry import Entry, Kind
from release.exporting.choosing import Refusal
from release.exporting.ledger import Ledger
from release.exporting.tables import is_exported_table
from release.validation.contract import Convention


@dataclass(frozen=True, slots=True)
class Order:
    path: Path  # in a folder of its own, where scratch files may go too
    ledger: Ledger
    reasoning: bool
    pairs_per_task: int | None


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    suffixes: tuple[str, ...]  # none for a folder
    options: tuple[str, ...]  # those of `export` that only some formats take
    refusal: Refusal
    write: Callable[[Iterable[Entry], Order], int]  # returns the number of rows
    is_ours: Callable[[Path], bool] = is_exported_table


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
