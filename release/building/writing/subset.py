"""Writes one subset's folder from a stream of entries: its shards, sample rows and multi-GPU problems."""

import bisect
import json
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from release.building.annotator import Judged
from release.building.writing.evidence import SpooledVerdicts, UsedEvidence
from release.building.writing.parquet import SubsetWriter
from release.model.entry import Entry
from release.model.errors import InputError
from release.model.recipe import Subset
from release.sources.datasets.parallel_kernelbench import is_stem
from release.store.manifest import SubsetFiles, write_json
from release.store.schemas import check
from release.validation.contract import INPUT_FILE, PROBLEM_FILE, Convention, Problem, to_json

SAMPLE_ROWS = 10
_LONG_TEXT = 40_000  # characters; a longer row is taken only where there are no others, and then alone

Row = dict[str, Any]

PROBLEMS_FOLDER = "problems"


def write_subset(
    folder: Path, spools: Path, subset: Subset, entries: Judged
) -> tuple[SubsetFiles, dict[str, SpooledVerdicts]]:
    """Writes the subset's files, and leaves the verdicts that it uses in a file under `spools`."""
    sampler, problems = Sampler(), _ProblemFiles(folder / subset.path)
    with SubsetWriter(folder, subset.path) as writer, (spools / subset.name).open("xb") as spool:
        evidence = UsedEvidence(spool)
        for entry, verdicts in entries:
            evidence.add(verdicts)
            row = to_json(entry)
            check("entry", row, file=entry.source, row=entry.source_row)
            writer.add(row)
            sampler.add(row)
            problems.add(entry)
        splits = writer.finish()
    if not splits:
        raise InputError(f"subset {subset.name} has no rows, and the Hub cannot load an empty one")
    problems.write()
    written = SubsetFiles(subset.name, subset.path, splits)
    write_json(folder / written.samples_file, sampler.rows())
    return written, evidence.by_job


class _Group(NamedTuple):
    level: str
    kind: str
    status: str


class _Rank(NamedTuple):
    is_withheld: bool
    excess: int  # characters beyond _LONG_TEXT
    id: str

    @property
    def is_fit(self) -> bool:
        return not (self.is_withheld or self.excess)


class Sampler:
    """Picks sample rows from each level, kind and status in turn, by lowest id and not by source order."""

    def __init__(self) -> None:
        self._groups: dict[_Group, list[tuple[_Rank, Row]]] = {}

    def add(self, row: Row) -> None:
        key = _Group(row["level"] or "", row["qa_kind"] or row["kind"], row["status"])
        group = self._groups.setdefault(key, [])
        if len(group) == SAMPLE_ROWS and (False, 0, row["id"]) > group[-1][0]:
            return
        rank = _Rank(row["withheld"], max(_characters(row) - _LONG_TEXT, 0), row["id"])
        bisect.insort(group, (rank, row), key=lambda ranked: ranked[0])
        del group[SAMPLE_ROWS:]

    def rows(self) -> list[Row]:
        waiting = {key: [row for rank, row in group if rank.is_fit] for key, group in self._groups.items()}
        taken: Counter[object] = Counter()
        rows: list[Row] = []

        def turn(key: _Group) -> tuple[object, ...]:
            shown = sorted([taken[key.level], taken[key.kind]])
            return taken[key], shown, key.status == "rejected", taken[key.status], key

        while len(rows) < SAMPLE_ROWS and (keys := [key for key, group in waiting.items() if group]):
            key = min(keys, key=turn)
            rows.append(waiting[key].pop(0))
            taken.update([key, *key])
        return rows or [min((group[0] for group in self._groups.values()), key=lambda best: best[0])[1]]


def _characters(value: object) -> int:
    if isinstance(value, dict | list):
        return sum(map(_characters, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str) else 0


class _ProblemFiles:
    def __init__(self, subset_folder: Path) -> None:
        self._folder = subset_folder / PROBLEMS_FOLDER
        self._texts: dict[str, str] = {}
        self._problems: dict[str, Problem] = {}

    def add(self, entry: Entry) -> None:
        if entry.convention is not Convention.RANKS or not entry.reference_code:
            return
        files, stem = {file.path: file.content for file in entry.task_files}, entry.source_id or ""
        if PROBLEM_FILE not in files or INPUT_FILE not in files or not is_stem(stem):
            return
        problem = Problem(**json.loads(files[PROBLEM_FILE]))
        texts = {f"reference/{stem}.py": entry.reference_code, INPUT_FILE: files[INPUT_FILE]}
        clashes = [path for path, text in texts.items() if self._texts.setdefault(path, text) != text]
        if clashes or self._problems.setdefault(stem, problem) != problem:
            cause = (
                f"an earlier row has another {(clashes or [stem])[0]}; give each version a subset of its own"
            )
            raise InputError(cause, file=entry.source, row=entry.source_row)

    def write(self) -> None:
        if not self._problems:
            return
        for folder in ("data", "reference", "utils"):
            (self._folder / folder).mkdir(parents=True)
        for path, text in self._texts.items():
            (self._folder / path).write_bytes(text.encode())
        problems = sorted(self._problems.items(), key=lambda each: (each[1].problem_id, each[0]))
        rows = [
            {
                "problem_id": problem.problem_id,
                "stem": stem,
                "reference_code": self._texts[f"reference/{stem}.py"],
                "reference_path": f"reference/{stem}.py",
                "input_tensor_spec_path": INPUT_FILE,
                "world_size": problem.world_size,
                "default_m": problem.m,
                "default_n": problem.n,
                "default_dtype": problem.dtype,
                "default_trials": problem.trials,
            }
            for stem, problem in problems
        ]
        pq.write_table(pa.Table.from_pylist(rows), self._folder / "data/problems.parquet")
