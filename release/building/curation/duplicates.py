"""Which entries repeat a better one. An entry is a task with its solution, and both must be alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from release.building.curation.fingerprints import Fingerprints, RowFingerprint, TaskFingerprint
from release.building.curation.tokens import SketchIndex
from release.model.entry import Finding, Likeness
from release.model.recipe import Action, Duplicates
from release.validation.contract import Severity, Status

_BEST_FIRST = tuple(Status)
_WORDING = {
    Likeness.EXACT: "It is the same as entry {0}.",
    Likeness.RENAMED: "It is the same as entry {0} but for comments, layout and names.",
    Likeness.NEAR: "It is nearly the same as entry {0} (similarity {1:.2f}).",
}

Key = tuple[Likeness, str, str | bytes]


@dataclass(frozen=True, slots=True)
class Duplicate:
    original: str
    likeness: Likeness
    similarity: float
    is_rejected: bool

    @property
    def finding(self) -> Finding:
        message = _WORDING[self.likeness].format(self.original, self.similarity)
        return Finding("duplicate", Severity.ERROR if self.is_rejected else Severity.WARNING, message)


def possible_copies(subsets: Sequence[Fingerprints], rules: Duplicates) -> list[list[RowFingerprint]]:
    """Each subset's rows that may be or have a copy."""
    if rules.near is not Action.IGNORE:
        return [subset.rows for subset in subsets]
    counts = Counter(key for subset in subsets for row in subset.rows for key in _keys(row, rules))
    return [
        [row for row in each.rows if any(counts[key] > 1 for key in _keys(row, rules))] for each in subsets
    ]


def best_first(
    subsets: Sequence[Sequence[RowFingerprint]], statuses: Mapping[str, Status]
) -> list[RowFingerprint]:
    """Sorts rows by status, whatever the order of the sources. Rows without a status are left out."""
    ranked = (
        ((_BEST_FIRST.index(statuses[row.id]), not row.has_reasoning, position, row.copy, row.id), row)
        for position, rows in enumerate(subsets)
        for row in rows
        if row.id in statuses
    )
    return [row for _, row in sorted(ranked)]


def find_duplicates(
    rows: Iterable[RowFingerprint], tasks: Mapping[str, TaskFingerprint], rules: Duplicates
) -> dict[str, Duplicate]:
    """Duplicates by id. A row is compared only with earlier rows that stay, so likeness does not chain."""
    found: dict[str, Duplicate] = {}
    staying: dict[Key, str] = {}
    originals = _NearOriginals(tasks, rules.threshold)
    for row in rows:
        keys = list(_keys(row, rules))
        match = next(((staying[key], key[0], 1.0) for key in keys if key in staying), None)
        if not match and rules.near is not Action.IGNORE:
            match = originals.match_or_add(row)
        if match:
            found[row.id] = Duplicate(*match, is_rejected=getattr(rules, match[1]) is Action.REJECT)
        if not match or not found[row.id].is_rejected:
            for key in keys:
                staying.setdefault(key, row.id)
    return found


def _keys(row: RowFingerprint, rules: Duplicates) -> Iterator[Key]:
    if rules.exact is not Action.IGNORE:
        yield Likeness.EXACT, row.category, row.exact
    if rules.renamed is not Action.IGNORE:
        yield Likeness.RENAMED, row.category, row.renamed


class _NearOriginals:
    def __init__(self, tasks: Mapping[str, TaskFingerprint], threshold: float) -> None:
        self._tasks, self._threshold = tasks, threshold
        self._by_category: dict[str, SketchIndex[RowFingerprint]] = defaultdict(
            lambda: SketchIndex(threshold)
        )

    def match_or_add(self, row: RowFingerprint) -> tuple[str, Likeness, float] | None:
        index, task = self._by_category[row.category], self._tasks[row.task_id].sketch
        for of_solutions, other in index.similar(row.solution or task):
            if (of_tasks := task.jaccard(self._tasks[other.task_id].sketch)) >= self._threshold:
                return other.id, Likeness.NEAR, min(of_solutions, of_tasks)
        index.add(row.solution or task, row)
        return None
