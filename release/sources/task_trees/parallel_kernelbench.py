"""ParallelKernelBench's problems, and the file that makes their inputs."""

import functools
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from release.entry import Entry, Kind
from release.sources.containers.benchmark_trees import has_problems, problem_rows
from release.sources.containers.tree_files import checked_content
from release.sources.formats.parallel_kernelbench import PARALLEL_KERNELBENCH
from release.sources.row import MalformedRow, Row
from release.sources.task_trees.base import TaskTree
from release.validation.contract import INPUT_FILE, Convention, SourceFile


class ParallelKernelBench(TaskTree):
    conventions = (Convention.RANKS,)

    def __init__(self, root: Path) -> None:
        self._root = root
        self._inputs = SourceFile(INPUT_FILE, checked_content(root / INPUT_FILE, root))

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        return cls(folder) if has_problems(folder) else None

    def complete(self, entry: Entry) -> Entry | None:
        if (problem := entry if entry.kind is Kind.TASK else self._solved_by(entry.source_id or "")) is None:
            return None
        file = self._root / "reference" / f"{problem.name}.py"
        if not (problem.reference_code or file.exists()):
            return None
        return replace(
            entry,
            reference_code=problem.reference_code or checked_content(file, self._root),
            task_files=(*problem.task_files, self._inputs),
            source_id=problem.name,
        )

    def _solved_by(self, stem: str) -> Entry | None:
        """A solution is named after its problem, or after that one's number, and may add its backend."""
        named = [problem for problem in self._problems if f"{stem}_".startswith(f"{problem.name}_")]
        number, _, backend = stem.partition("_")
        numbered = [
            each for each in self._problems if each.name.startswith(f"{number}_") and "_" not in backend
        ]
        return max(named or numbered, key=lambda problem: len(problem.name), default=None)

    @functools.cached_property
    def _problems(self) -> list[Entry]:
        problems: list[Entry] = []
        for fields in problem_rows(self._root):
            with suppress(MalformedRow):  # set aside where the table itself is read
                problems += PARALLEL_KERNELBENCH.build(Row(fields, {})) if isinstance(fields, dict) else ()
        return problems
