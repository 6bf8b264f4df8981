"""A subset's multi-GPU problems as files, in the layout that ParallelKernelBench's own tools read."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from release.entry import Entry
from release.errors import InputError
from release.sources.formats.parallel_kernelbench import is_stem
from release.validation.contract import INPUT_FILE, PROBLEM_FILE, Convention, Problem

PROBLEMS_FOLDER = "problems"


class ProblemFiles:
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
            for stem, problem in sorted(
                self._problems.items(), key=lambda each: (each[1].problem_id, each[0])
            )
        ]
        pq.write_table(pa.Table.from_pylist(rows), self._folder / "data/problems.parquet")
