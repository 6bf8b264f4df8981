"""ParallelKernelBench: its table of multi-GPU problems, its repository, and solutions to the problems."""

import functools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

from release.model.entry import Entry, Kind
from release.model.errors import describe
from release.sources import values
from release.sources.code.answers import take_kernel
from release.sources.containers import read_rows
from release.sources.containers.base import (
    Rows,
    Tree,
    checked_text,
    file_text,
    find_files,
    inside,
    numbered_files,
)
from release.sources.datasets.base import Format, TaskTree, task_missing
from release.sources.row import MalformedRow, Row
from release.validation.contract import INPUT_FILE, PROBLEM_FILE, Convention, Problem, SourceFile
from release.validation.languages import detect_language

_INPUTS_MISSING = task_missing(
    "Its inputs come from ParallelKernelBench's folder, with reference/ and utils/"
)
_COLUMNS = {"world_size": "world_size", "m": "default_m", "n": "default_n", "trials": "default_trials"}


def _build(row: Row) -> Iterator[Entry]:
    stem = row.require("stem", _stem)
    if row.has("solution"):
        kernel = (answer := take_kernel(row, "solution")).code
        yield Entry(
            name="/".join(filter(None, (stem, row.take("run_id", values.label)))),
            kind=Kind.KERNEL,
            findings=_INPUTS_MISSING,
            language=detect_language(kernel, Convention.MODEL) if kernel else None,
            convention=Convention.RANKS,
            kernel_code=kernel,
            reasoning=answer.reasoning,
            source_id=stem,
        )
        return
    stated: dict[str, Any] = {
        name: row.take(column, values.whole_number) for name, column in _COLUMNS.items()
    }
    stated["dtype"] = row.take("default_dtype", values.keyword)
    problem = Problem(
        row.require("problem_id", values.whole_number),
        **{name: value for name, value in stated.items() if value},
    )
    for name, usual in (("reference_path", f"reference/{stem}.py"), ("input_tensor_spec_path", INPUT_FILE)):
        if row.take(name, values.label, keep=True) == usual:
            row.take(name, values.label)
    yield Entry(
        name=stem,
        kind=Kind.TASK,
        findings=_INPUTS_MISSING,
        convention=Convention.RANKS,
        reference_code=row.take("reference_code", values.code),
        task_files=(SourceFile(PROBLEM_FILE, json.dumps(asdict(problem))),),
        source_id=stem,
    )


def is_stem(name: str) -> bool:
    return re.fullmatch(r"\w[\w.+-]{0,199}", name, re.ASCII) is not None


def _stem(value: Any) -> str | None:
    stem = values.label(value)
    if stem and not is_stem(stem):
        raise ValueError(f"{describe(value)} cannot name a file; use letters, digits, '_', '.' and '-'")
    return stem


def _has_problems(folder: Path) -> bool:
    has_inputs = (folder / INPUT_FILE).is_file()
    return has_inputs and ((folder / "data/problems.parquet").is_file() or any(folder.glob("reference/*.py")))


def _problem_rows(folder: Path) -> Rows:
    """The table's rows, and then the reference files that it does not list."""
    listed = set()
    if (table := folder / "data/problems.parquet").exists():
        for row in read_rows(inside(table, folder)):
            listed.add(str(row.get("stem")) if isinstance(row, dict) else None)
            yield row
    for number, file in numbered_files(folder / "reference"):
        if file.stem not in listed:
            yield {"problem_id": number, "stem": file.stem, "reference_code": file_text(file, folder)}


def _solution_runs(folder: Path) -> Iterator[Path]:
    home = folder.resolve()
    runs = [*find_files(folder, "solutions/*"), *find_files(folder, "solutions_*")]
    if home.name == "solutions":
        runs += find_files(folder, "*")
    if home.parent.name == "solutions" or home.name.startswith("solutions_"):
        runs.append(home)
    return (run for run in runs if any(run.glob("[0-9]*.py")))


def _is_tree(folder: Path) -> bool:
    return _has_problems(folder) or any(_solution_runs(folder))


def _read_tree(folder: Path) -> Rows:
    if _has_problems(folder):
        yield from _problem_rows(folder)
    for run in _solution_runs(folder):
        for _, file in numbered_files(run):
            yield {"stem": file.stem, "run_id": run.name, "solution": file_text(file, folder)}


class _Tasks(TaskTree):
    title = "ParallelKernelBench"
    conventions = (Convention.RANKS,)

    def __init__(self, root: Path) -> None:
        self._root = root
        self._inputs = SourceFile(INPUT_FILE, checked_text(root / INPUT_FILE, root))

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        return cls(folder) if _has_problems(folder) else None

    def complete(self, entry: Entry) -> Entry | None:
        if (problem := entry if entry.kind is Kind.TASK else self._solved_by(entry.source_id or "")) is None:
            return None
        file = self._root / "reference" / f"{problem.name}.py"
        if not (problem.reference_code or file.exists()):
            return None
        return replace(
            entry,
            reference_code=problem.reference_code or checked_text(file, self._root),
            task_files=(*problem.task_files, self._inputs),
            source_id=problem.name,
        )

    def _solved_by(self, stem: str) -> Entry | None:
        """The problem that a solution is named after, by name or number, with or without a backend."""
        named = [problem for problem in self._problems if f"{stem}_".startswith(f"{problem.name}_")]
        number, _, backend = stem.partition("_")
        numbered = [
            each for each in self._problems if each.name.startswith(f"{number}_") and "_" not in backend
        ]
        return max(named or numbered, key=lambda problem: len(problem.name), default=None)

    @functools.cached_property
    def _problems(self) -> list[Entry]:
        problems: list[Entry] = []
        for fields in _problem_rows(self._root):
            with suppress(MalformedRow):  # set aside where the table itself is read
                problems += _build(Row(fields, {})) if isinstance(fields, dict) else ()
        return problems


PARALLEL_KERNELBENCH = Format(
    name="parallel-kernelbench",
    required=("stem", "reference_code|reference_path|solution"),
    optional=("problem_id", "run_id", "input_tensor_spec_path", "default_dtype", *_COLUMNS.values()),
    build=_build,
    tree=Tree("ParallelKernelBench's tree or solutions", _is_tree, _read_tree, rank=1),
    pairing=_Tasks,
)
