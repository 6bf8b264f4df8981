"""Chooses the entries to export, and counts where each went. The defaults give what is safe to train on."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from release.model.entry import DEFAULT_SPLIT, REJECTED_SPLIT, Entry, Finding
from release.model.errors import InputError, require_known
from release.store.columns import entries_in
from release.store.database import Database
from release.store.versions import Release, subsets_named
from release.validation.contract import RULES, Severity, Status, digest

Refusal = Callable[[Entry], str | None]  # why an entry is left out, if it is

_NOT_HELD_OUT = (DEFAULT_SPLIT, REJECTED_SPLIT)
_STRENGTH = {status: -rank for rank, status in enumerate(Status)}


@dataclass(frozen=True, slots=True)
class Exported:
    """What an export wrote. Each entry of the release is counted once, in `used` or in `left_out`."""

    format: str
    path: str
    rows: int  # rows, records or pairs; for a folder, files of code
    used: dict[str, int]  # entries, by status
    left_out: dict[str, int]  # entries, by the first reason that applies


@dataclass(slots=True)
class Ledger:
    used: Counter[Status] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)

    def take_back(self, status: Status, reason: str) -> None:
        """Counts as left out an entry that a format was given and had no use for."""
        self.used[status] -= 1
        self.left_out[reason] += 1

    def close(self, format: str, path: str, rows: int) -> Exported:
        used = {str(status): self.used[status] for status in Status if self.used[status]}
        return Exported(format, path, rows, used, dict((+self.left_out).most_common()))


@dataclass(frozen=True, slots=True)
class Choice:
    statuses: tuple[str, ...]
    levels: tuple[str, ...]
    subsets: tuple[str, ...]
    splits: tuple[str, ...]
    min_speedup: float | None
    best: bool
    where: str | None


@dataclass(frozen=True, slots=True)
class _Rank:
    id: str
    strength: int
    measured_on: tuple[object, ...]
    merit: tuple[float, bool]  # its speedup; among copies, whether it has reasoning

    def beats(self, other: "_Rank") -> bool:
        if self.strength != other.strength:
            return self.strength > other.strength
        return self.measured_on == other.measured_on and self.merit > other.merit


class Chooser:
    def __init__(self, release: Release, choice: Choice, refusal: Refusal, takes_wrong: bool) -> None:
        self._release, self._choice, self._format_refusal = release, choice, refusal
        self._takes_wrong = takes_wrong
        self._subsets = subsets_named(release, choice.subsets)
        wants_rejected = Status.REJECTED in choice.statuses
        self._splits = choice.splits or (_NOT_HELD_OUT if wants_rejected else (DEFAULT_SPLIT,))
        require_known("status", choice.statuses, list(Status))
        if choice.min_speedup is not None and not 0 < choice.min_speedup < math.inf:
            raise InputError("the least speedup must be a number above 0")
        with Database(release.parquet_files()) as database:
            require_known("level", choice.levels, _values_of(database, "level"))
            require_known("split", choice.splits, _values_of(database, "split"))
            self._held_out = _held_out(database, [*_NOT_HELD_OUT, *self._splits])
            self._meeting = None if choice.where is None else _ids_where(database, choice.where)

    def entries(self, ledger: Ledger) -> Iterator[Entry]:
        best = self._best_ids() if self._choice.best else None
        for entry in self._eligible(ledger):
            if best is None or entry.id in best or self._is_counterpart(entry):
                ledger.used[entry.status] += 1
                yield entry
            else:
                ledger.left_out["not the best of its task"] += 1

    def _eligible(self, ledger: Ledger) -> Iterator[Entry]:
        splits = (*self._splits, REJECTED_SPLIT) if self._takes_wrong else self._splits
        for subset in self._release.manifest.subsets:
            for split in subset.splits:
                if subset not in self._subsets:
                    ledger.left_out["in another subset"] += split.rows
                elif split.name not in splits:
                    ledger.left_out[f"in the split {split.name}, which was not asked for"] += split.rows
                else:
                    for entry in entries_in(self._release, split):
                        if reason := self._refusal(entry) or self._format_refusal(entry):
                            ledger.left_out[reason] += 1
                        else:
                            yield entry

    def _refusal(self, entry: Entry) -> str | None:
        choice = self._choice
        if self._is_counterpart(entry):
            choice = replace(choice, statuses=(), min_speedup=None)
        if entry.withheld:
            return "withheld from the release"
        if entry.split in _NOT_HELD_OUT and self._would_leak(entry):
            return "its task is, or resembles, one in a held-out split"
        if choice.statuses and entry.status not in choice.statuses:
            return f"its status is {entry.status}"
        if choice.levels and entry.level not in choice.levels:
            return "of another level"
        if self._meeting is not None and entry.id not in self._meeting:
            return "it does not meet --where"
        if choice.min_speedup and (entry.speedup or 0) < choice.min_speedup:
            return f"its speedup is below {choice.min_speedup:g}" if entry.speedup else "not timed"
        return None

    def _is_counterpart(self, entry: Entry) -> bool:
        """Whether it is a wrong kernel that the format sets against a chosen one."""
        return self._takes_wrong and has_passed(entry) is False

    def _would_leak(self, entry: Entry) -> bool:
        """Whether a held-out split has its task too. A rejected row no longer says which split it was in."""
        bridges = any(finding.code == "bridges_splits" for finding in entry.findings)
        return bridges or entry.task_id in self._held_out or entry.cluster_id in self._held_out

    def _best_ids(self) -> set[str]:
        leaders: dict[str, _Rank] = {}
        for entry in self._eligible(Ledger()):
            measured_on = entry.device, entry.baseline, entry.ported
            merit = entry.speedup or 0, bool(entry.reasoning)
            standing = _Rank(entry.id, _STRENGTH[entry.status], measured_on, merit)
            if (problem := problem_of(entry)) not in leaders or standing.beats(leaders[problem]):
                leaders[problem] = standing
        return {leader.id for leader in leaders.values()}


def problem_of(entry: Entry) -> str:
    """A key that is equal for entries that answer the same request."""
    asked = entry.language, entry.convention, entry.functional_code, entry.baseline_code
    return digest(entry.task_id, *asked)


def has_passed(entry: Entry) -> bool | None:
    """Whether the judge passed it, or None if it did not decide: a rejected duplicate may be right."""
    if entry.status in (Status.VERIFIED, Status.EMULATED):
        return True
    return False if failures_of(entry) else None


def failures_of(entry: Entry) -> tuple[Finding, ...]:
    """The findings for which the judge rejects it."""
    return tuple(each for each in entry.findings if each.severity is Severity.ERROR and each.code in RULES)


def _ids_where(database: Database, condition: str) -> set[str]:
    try:
        return database.ids_where(condition)
    except InputError as error:
        raise InputError(f"--where: {error}") from None


def _values_of(database: Database, column: str) -> list[str]:
    sql = f"SELECT DISTINCT {column} FROM entries WHERE {column} IS NOT NULL ORDER BY 1"
    return [value for (value,) in database.query(sql).rows]


def _held_out(database: Database, open_splits: list[str]) -> set[str]:
    """The ids of the tasks and clusters in the other splits. Older releases have no clusters."""
    sql = "SELECT DISTINCT COLUMNS('^(task|cluster)_id$') FROM entries WHERE NOT list_contains(?, split)"
    return {each for row in database.query(sql, open_splits).rows for each in row if each}
