"""ParallelKernelBench: the rows of its problems table, and solutions to them."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from release.entry import Entry, Kind
from release.sources import values
from release.sources.formats.base import Format
from release.sources.notes import task_missing
from release.sources.row import Row
from release.sources.wording import describe
from release.validation.contract import INPUT_FILE, PROBLEM_FILE, Convention, Problem, SourceFile
from release.validation.languages import detect_language

_COLUMNS = {"world_size": "world_size", "m": "default_m", "n": "default_n", "trials": "default_trials"}


def _build(row: Row) -> Iterator[Entry]:
    stem = row.require("stem", _stem)
    if row.has("solution"):
        kernel = row.take("solution", values.code)
        yield Entry(
            name="/".join(filter(None, (stem, row.take("run_id", values.label)))),
            kind=Kind.KERNEL,
            findings=task_missing(Convention.RANKS),
            language=detect_language(kernel, Convention.MODEL) if kernel else None,
            convention=Convention.RANKS,
            kernel_code=kernel,
            source_id=stem,
        )
        return
    stated: dict[str, Any] = {name: row.take(column, _count) for name, column in _COLUMNS.items()}
    stated["dtype"] = row.take("default_dtype", values.keyword)
    problem = Problem(
        row.require("problem_id", _count), **{name: value for name, value in stated.items() if value}
    )
    for name, usual in (("reference_path", f"reference/{stem}.py"), ("input_tensor_spec_path", INPUT_FILE)):
        if row.take(name, values.label, keep=True) == usual:
            row.take(name, values.label)
    yield Entry(
        name=stem,
        kind=Kind.TASK,
        findings=task_missing(Convention.RANKS),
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


def _count(value: Any) -> int | None:
    count = values.number(value)
    if count is not None and not (count.is_integer() and 0 < count < 2**53):
        raise ValueError(f"expected a whole number above 0, found {describe(value)}")
    return None if count is None else int(count)


PARALLEL_KERNELBENCH = Format(
    name="parallel-kernelbench",
    required=("stem", "reference_code|reference_path|solution"),
    optional=("problem_id", "run_id", "input_tensor_spec_path", "default_dtype", *_COLUMNS.values()),
    build=_build,
)
