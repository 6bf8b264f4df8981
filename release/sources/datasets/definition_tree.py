"""A folder of definitions, workloads, solutions and traces, arranged in any way and told apart by content."""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from release.model.errors import InputError, describe, listing
from release.sources import values
from release.sources.containers import read_rows
from release.sources.containers.base import BrokenRow, Rows, Tree, file_text, inside
from release.sources.folders import files_below
from release.sources.row import Fields

_KINDS = {  # the fields by which a record is known
    "definition": {"axes", "inputs", "reference"},
    "solution": {"definition", "spec", "sources"},
    "trace": {"definition", "workload"},
    "workload": {"axes", "inputs"},
}
_TELLING_NAME = re.compile(r"(?:^|/)(?:definition|solution|workload|trace)", re.IGNORECASE)
_SAMPLE_FILES = 20


@dataclass(slots=True)
class _Record:
    """A definition or a solution, with what other files add to it."""

    path: str
    fields: Fields
    other_paths: dict[str, None] = field(default_factory=dict)
    workloads: list[Any] = field(default_factory=list)
    evaluations: list[tuple[Any, float | None]] = field(default_factory=list)  # status and speedup


def _recognises(folder: Path) -> bool:
    telling = (path for path in _json_files(folder) if _TELLING_NAME.search(f"{folder.name}/{path}"))
    kinds = (_kind_of_file(folder / path, folder) for path in islice(telling, _SAMPLE_FILES))
    return any(kind in ("definition", "solution") for kind in kinds)


def _json_files(folder: Path) -> list[str]:
    return [path for path in files_below(folder) if path.endswith((".json", ".jsonl"))]


def _kind(fields: Fields) -> str | None:
    return next((kind for kind, names in _KINDS.items() if names <= fields.keys()), None)


def _kind_of_file(file: Path, root: Path) -> str | None:
    with suppress(InputError), closing(read_rows(inside(file, root))) as rows:
        return _kind(first) if isinstance(first := next(rows, None), dict) else None
    return None


def _records(folder: Path, path: str) -> Iterator[tuple[str, Fields]]:
    """Other JSON is passed over, but for a file whose name says that it should have been one of these."""
    file = folder / path
    if not (_TELLING_NAME.search(path) or _kind_of_file(file, folder)):
        return
    is_ours = False
    for number, row in enumerate(read_rows(inside(file, folder)), 1):
        if isinstance(row, BrokenRow):
            raise InputError(row.cause, file=file, row=number, field=row.field)
        if kind := _kind(row):
            is_ours = True
            yield kind, row
        elif is_ours or _TELLING_NAME.search(file.name) or any(row.keys() & each for each in _KINDS.values()):
            cause = f"is no definition, solution, workload or trace; it has {listing(row) or 'no fields'}"
            raise InputError(cause, file=file, row=number)


def _read(folder: Path) -> Rows:
    found: dict[str, list[_Record]] = {kind: [] for kind in _KINDS}
    for path in _json_files(folder):
        for kind, fields in _records(folder, path):
            found[kind].append(_Record(path, _without_log(fields) if kind == "trace" else fields))
    definitions, solutions = _by_name(found["definition"]), _by_name(found["solution"])
    for workload in found["workload"]:
        owner = _owner(workload.path, found["definition"], folder)
        owner.workloads.append(workload.fields)
        owner.other_paths[workload.path] = None
    for trace in found["trace"]:
        _add_trace(trace, definitions, solutions)
    solved = set()
    for solution in found["solution"]:
        fitting = _nearest(solution.path, definitions[str(solution.fields["definition"])])
        joined = fitting[0] if len({json.dumps(_task(each)) for each in fitting}) == 1 else None
        solved.add(id(joined))
        yield _solution(solution, joined, fitting, folder)
    for each in found["definition"]:
        if id(each) not in solved:
            copies = _reference_copy(each, folder)
            yield _task(each) | {"path": each.path, "other_paths": [*each.other_paths, *copies]}


def _without_log(trace: Fields) -> Fields:
    """All traces are held until their solutions are read, and a log can be long."""
    if isinstance(trace.get("evaluation"), dict):
        trace["evaluation"].pop("log", None)
    return trace


def _by_name(records: list[_Record]) -> dict[str, list[_Record]]:
    named = defaultdict(list)
    for record in records:
        named[str(record.fields.get("name"))].append(record)
    return named


def _nearest(path: str, records: list[_Record]) -> list[_Record]:
    """Those in the smallest folder that holds this path and any of them."""
    depths = [len(Path(os.path.commonpath([path, record.path])).parts) for record in records]
    return [record for record, depth in zip(records, depths, strict=True) if depth == max(depths)]


def _owner(path: str, definitions: list[_Record], folder: Path) -> _Record:
    """Of a workload that names none: the definition that its file is named after, or the one beside it."""
    named = [each for each in definitions if each.fields.get("name") == Path(path).stem]
    beside = [each for each in definitions if posixpath.dirname(each.path) == posixpath.dirname(path)]
    if len(owners := _nearest(path, named) or beside) != 1:
        advice = "name the file after one, or keep it in a folder with just one"
        raise InputError(f"holds workloads, and {len(owners)} definitions fit; {advice}", file=folder / path)
    return owners[0]


def _add_trace(
    trace: _Record, definitions: dict[str, list[_Record]], solutions: dict[str, list[_Record]]
) -> None:
    name, evaluation = str(trace.fields["definition"]), trace.fields.get("evaluation")
    if not isinstance(evaluation, dict):
        for definition in _nearest(trace.path, definitions[name]):
            definition.workloads.append(trace.fields["workload"])
            definition.other_paths[trace.path] = None
        return
    named = [
        each for each in solutions[str(trace.fields.get("solution"))] if each.fields["definition"] == name
    ]
    if len(fitting := _nearest(trace.path, named)) == 1:
        speedup = None
        with suppress(ValueError, TypeError, KeyError):
            speedup = values.speedup(evaluation["performance"]["speedup_factor"])
        fitting[0].evaluations.append((evaluation.get("status"), speedup))
        fitting[0].other_paths[trace.path] = None


def _task(definition: _Record) -> Fields:
    return definition.fields | ({"workloads": definition.workloads} if definition.workloads else {})


def _solution(solution: _Record, definition: _Record | None, fitting: list[_Record], folder: Path) -> Fields:
    row, paths = solution.fields | _claims(solution.evaluations), [*solution.other_paths]
    sources = row["sources"] if isinstance(row["sources"], list) else []
    for source in sources:
        if isinstance(source, dict) and (path := _beside(folder, solution.path, source.get("path"))):
            text = file_text(folder / path, folder)
            source["content"] = source.get("content") or text  # SOL-ExecBench may leave it to the file
            paths += [path] if text == source["content"] else []
    if definition:
        row["task"] = _task(definition)
        copies = _reference_copy(definition, folder)
        paths += [definition.path, *definition.other_paths, *copies]
    elif fitting:
        places = listing(each.path for each in fitting)
        row["unjoined"] = f"Several definitions are named {describe(row['definition'])}: {places}."
    else:
        row["unjoined"] = (
            f"No definition here is named {describe(row['definition'])}; give its folder as `tasks`."
        )
    return row | {"path": solution.path, "other_paths": paths}


def _claims(evaluations: list[tuple[Any, float | None]]) -> Fields:
    if not evaluations:
        return {}
    passed = all(status == "PASSED" for status, _ in evaluations)
    speedups = [speedup for _, speedup in evaluations if speedup]
    is_timed = passed and len(speedups) == len(evaluations)
    return {"correct": passed, "speedup": round(geometric_mean(speedups), 6) if is_timed else None}


def _beside(folder: Path, path: str, name: Any) -> str | None:
    with suppress(ValueError, OSError):
        other = posixpath.join(posixpath.dirname(path), values.inner_path(name))
        return other if (folder / other).is_file() else None
    return None


def _reference_copy(definition: _Record, folder: Path) -> list[str]:
    """The file beside it that only repeats its reference, if there is one."""
    path = _beside(folder, definition.path, "reference.py")
    return [path] if path and file_text(folder / path, folder) == definition.fields["reference"] else []


DEFINITION_TREE = Tree("definitions with their workloads and solutions", _recognises, _read, is_deep=True)
