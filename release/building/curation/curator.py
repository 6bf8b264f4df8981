"""Deciding on a whole corpus from its fingerprints, and putting the decisions on its entries."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from release.building.curation.contamination import read_benchmarks
from release.building.curation.duplicates import Duplicate, best_first, find_duplicates, possible_copies
from release.building.curation.fingerprints import Fingerprints, TaskFingerprint
from release.building.curation.lineage import Parent
from release.building.curation.splits import Assignment, SplitLock, assign_splits, shared_kernels
from release.model.entry import DEFAULT_SPLIT, Entry, Finding, changed
from release.model.recipe import Recipe
from release.validation.contract import Severity, Status

# Takes each subset's ids by their row. Entries that will be withheld get no status.
Statuses = Callable[[Sequence[dict[int, str]]], Mapping[str, Status]]


@dataclass(frozen=True, slots=True)
class Curation:
    contaminated: Mapping[str, tuple[Finding, ...]] = field(default_factory=dict)  # by id or task_id
    places: Mapping[str, Assignment] = field(default_factory=dict)  # by task_id
    kernel_splits: Mapping[str, str] = field(default_factory=dict)  # by kernel_id, where tasks disagree
    lock: SplitLock | None = None
    duplicates: Mapping[str, Duplicate] = field(default_factory=dict)  # by id

    def applied(self, entry: Entry) -> Entry:
        if entry.withheld:
            return entry
        findings = self.contaminated.get(entry.id) or self.contaminated.get(entry.task_id, ())
        if (place := self.places.get(entry.task_id)) and entry.status is not Status.REJECTED:
            # A row that its source holds out is never moved, least of all into `train`.
            wanted = {entry.split, self.kernel_splits.get(entry.kernel_id or "", DEFAULT_SPLIT)}
            splits = sorted({*place.splits} | (wanted - {DEFAULT_SPLIT}))
            if len(splits) == 1:
                entry = changed(entry, split=splits[0], cluster_id=place.cluster_id)
            else:
                message = f"It would link the splits {' and '.join(splits)}."
                findings += (Finding("bridges_splits", Severity.ERROR, message),)
        if duplicate := self.duplicates.get(entry.id):
            entry = changed(entry, duplicate_of=duplicate.original, duplicate_kind=duplicate.likeness)
            findings += (duplicate.finding,)
        return changed(entry, findings=entry.findings + findings) if findings else entry


class Curator:
    """Decides contamination, splits and duplicates. A faulty benchmark or lock fails before any reading."""

    def __init__(self, recipe: Recipe | None) -> None:
        self._recipe = recipe
        self._benchmarks = list(read_benchmarks(recipe)) if recipe else []
        self._lock = SplitLock.read(recipe.folder) if recipe and recipe.splits else None

    def of_tasks(self, subsets: Sequence[Fingerprints]) -> Curation:
        """Decides what does not depend on evidence: contamination and splits."""
        tasks = _tasks(subsets)
        parents: dict[str, list[Parent]] = {}
        for task_id, named in chain(*(subset.parents.items() for subset in subsets)):
            parents.setdefault(task_id, []).extend(named)
        suspects = chain(
            ((task_id, (task,)) for task_id, task in tasks.items()),
            *(subset.with_quoted_tasks.items() for subset in subsets),
        )
        contaminated = {}
        for key, prints in suspects:
            found = (each.finding(*prints) or each.descent(parents.get(key, ())) for each in self._benchmarks)
            if findings := tuple(filter(None, found)):
                contaminated[key] = findings
        if not (self._recipe and self._lock):
            return Curation(contaminated)
        rows = [row for subset in subsets for row in subset.rows]
        places = assign_splits(
            rows, tasks, self._recipe.splits, self._lock, self._recipe.duplicates.threshold, parents
        )
        placed = {task: place.splits[0] for task, place in places.items() if place.cluster_id}
        lock = SplitLock({**self._lock.splits, **placed})
        return Curation(contaminated, places, shared_kernels(rows, places), lock)

    def with_duplicates(
        self, curation: Curation, subsets: Sequence[Fingerprints], statuses: Statuses
    ) -> Curation:
        if not self._recipe:
            return curation
        rules = self._recipe.duplicates
        rows = possible_copies(subsets, rules)
        ranked = best_first(rows, statuses([{row.row: row.id for row in each} for each in rows]))
        return replace(curation, duplicates=find_duplicates(ranked, _tasks(subsets), rules))


def _tasks(subsets: Sequence[Fingerprints]) -> dict[str, TaskFingerprint]:
    return {task_id: task for subset in subsets for task_id, task in subset.tasks.items()}
