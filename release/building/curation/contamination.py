"""Which tasks are, or resemble, those of a benchmark."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from release.building.curation.fingerprints import TaskFingerprint, task_fingerprint
from release.building.curation.lineage import Parent
from release.building.curation.tokens import SketchIndex
from release.model.entry import Entry, Finding
from release.model.errors import InputError
from release.model.hub import hub_address
from release.model.identity import statement_of
from release.model.leaks import scrubbed
from release.model.recipe import Action, Benchmark, Recipe
from release.sources.parts import source_fault
from release.sources.reader import read_source
from release.sources.row import folded
from release.validation.contract import Severity


class BenchmarkIndex:
    def __init__(self, benchmark: Benchmark, entries: Iterable[Entry]) -> None:
        self._benchmark = benchmark
        self._index: SketchIndex[str] = SketchIndex(benchmark.threshold)
        named: dict[bytes, tuple[str, TaskFingerprint]] = {}
        self._by_label: dict[str, tuple[str, str | None]] = {}  # a task's name and level
        for entry in entries:
            if statement_of(entry):
                labels = (entry.name.lower(), entry.source_id)
                self._by_label |= dict.fromkeys(filter(None, labels), (entry.name, entry.level))
                task = task_fingerprint(entry)
                if task.digest not in named or entry.name < named[task.digest][0]:
                    named[task.digest] = entry.name, task
        self.is_empty = not named
        for _, (name, task) in sorted(named.items()):
            self._index.add(task.sketch, name)

    def finding(self, *tasks: TaskFingerprint) -> Finding | None:
        """A finding about the benchmark's closest match with any of a row's tasks, if there is one."""
        if not (matches := [match for task in tasks for match in self._index.similar(task.sketch)]):
            return None
        similarity, name = max(matches, key=lambda match: match[0])
        return self._finding(
            f"Its task resembles {name} of {self._benchmark.name} (similarity {similarity:.2f})."
        )

    def descent(self, parents: Iterable[Parent]) -> Finding | None:
        """A finding if one of these is the benchmark's. `softmax` could be anyone's, but not `23_Softmax`."""
        for parent in parents:
            names_benchmark = folded(self._benchmark.name) in folded(parent.text)
            by_name = (names_benchmark or parent.is_numbered) and self._by_label.get(parent.name)
            task = by_name or (names_benchmark and self._by_label.get(parent.number or ""))
            if task and not (task[1] and parent.number and not parent.number.startswith(f"{task[1]}_")):
                return self._finding(f"Its source derives it from {task[0]} of {self._benchmark.name}.")
        return None

    def _finding(self, message: str) -> Finding:
        severity = Severity.ERROR if self._benchmark.action is Action.REJECT else Severity.WARNING
        return Finding("contaminated", severity, scrubbed(message))  # a benchmark is not screened


def read_benchmarks(recipe: Recipe) -> Iterator[BenchmarkIndex]:
    for number, benchmark in enumerate(recipe.benchmarks, 1):
        field = f"benchmarks[{number}].sources"
        index = BenchmarkIndex(benchmark, _entries(recipe, benchmark, field))
        if index.is_empty:
            raise InputError("hold no task to compare with", file=recipe.file, field=field)
        yield index


def _entries(recipe: Recipe, benchmark: Benchmark, field: str) -> Iterator[Entry]:
    for source in map(Path, benchmark.sources):
        if cause := source_fault(source, recipe.folder):
            raise InputError(cause, file=recipe.file, field=field)
        # Strictly, because a task that could not be read would let its copies through.
        yield from read_source(source if hub_address(source) else recipe.folder / source, strict=True)
