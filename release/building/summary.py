"""What `build` and `validate` return, and the counting behind it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from release.model.entry import Entry
from release.validation.contract import Severity, Status


@dataclass(frozen=True, slots=True)
class Counts:
    rows: int
    unique_tasks: int
    unique_kernels: int
    statuses: dict[str, int]


@dataclass(frozen=True, slots=True)
class Summary:
    version: str
    total: Counts
    subsets: dict[str, Counts]
    judged: int  # kernels run this time
    seconds: float  # spent running them
    machine_faults: int
    not_run: str | None  # why kernels without evidence were left, if any were
    splits: dict[str, int] = field(default_factory=dict)  # rows in each
    findings: dict[str, int] = field(default_factory=dict)  # rows with each error or warning


@dataclass(slots=True)
class Tally:
    statuses: Counter[Status] = field(default_factory=Counter)
    splits: Counter[str] = field(default_factory=Counter)
    findings: Counter[str] = field(default_factory=Counter)
    tasks: set[str] = field(default_factory=set)
    kernels: set[str] = field(default_factory=set)
    lacks_evidence: bool = False

    def add(self, entry: Entry) -> None:
        self.statuses[entry.status] += 1
        self.splits[entry.split] += 1
        self.findings.update({found.code for found in entry.findings if found.severity is not Severity.INFO})
        self.tasks.add(entry.task_id)
        if entry.kernel_id:
            self.kernels.add(entry.kernel_id)
        self.lacks_evidence |= bool(entry.evidence_key and not entry.verdicts)


def counts_of(*tallies: Tally) -> Counts:
    statuses = {status.value: sum(tally.statuses[status] for tally in tallies) for status in Status}
    tasks = {task for tally in tallies for task in tally.tasks}
    kernels = {kernel for tally in tallies for kernel in tally.kernels}
    return Counts(sum(statuses.values()), len(tasks), len(kernels), statuses)


def commonest_first(counters: Iterable[Counter[str]]) -> dict[str, int]:
    return dict(sorted(sum(counters, Counter[str]()).items(), key=lambda item: (-item[1], item[0])))
