"""robust-kbench: the kernels in its results.csv, and its tree of tasks, each with a configuration grid."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from release.model.entry import Entry, Kind
from release.model.errors import InputError
from release.sources import values
from release.sources.code.answers import take_kernel
from release.sources.containers.base import (
    LEVEL_FOLDER,
    Rows,
    Tree,
    checked_text,
    file_text,
    find_files,
    numbered_files,
)
from release.sources.datasets.base import Format, TaskTree, task_missing
from release.sources.row import Fields, Row
from release.validation.contract import Convention, SourceFile
from release.validation.languages import detect_language

GRID_MISSING = task_missing("Its task and configuration grid are in a checkout of SakanaAI/robust-kbench")
_DIRECTIONS = {"forward": Convention.GRID, "backward": Convention.GRID_BACKWARD}


def grid_convention(problem: str) -> Convention | None:
    """The convention of a problem that is named like `layernorm/func_forward`."""
    _, found, direction = problem.rpartition("/func_")
    return _DIRECTIONS.get(direction) if found else None


def _build(row: Row) -> Iterator[Entry]:
    task = row.require("task_name", values.label)
    direction = "forward" if row.require("forward", values.flag) else "backward"
    convention = _DIRECTIONS[direction]
    answer = take_kernel(row, "Code")
    kernel, reference = answer.code, row.take("task_code", values.code)
    config = row.take("config", values.text)
    parts = (task, direction, row.take("Kernel Name", values.label))
    yield Entry(
        name=row.take("name", values.label) or "/".join(filter(None, parts)),
        kind=Kind.KERNEL if row.has("Code") else Kind.TASK,
        level=row.take("level", values.level),
        findings=() if reference and config else GRID_MISSING,
        language=detect_language(kernel, Convention.EXTENSION) if kernel else None,
        convention=convention,
        reference_code=reference,
        task_files=(SourceFile(f"config_{direction}.json", config),) if config else (),
        kernel_code=kernel,
        reasoning=row.take("Thought", values.text) or answer.reasoning,
        claimed_speedup=row.take("Speedup", values.speedup),
        claimed_correct=row.take("Correct", values.flag),
        source_id=f"{task}/func_{direction}",
    )


def _tasks_folder(folder: Path) -> Path | None:
    """The folder that the tasks' names start from."""
    patterns = ("func_*ward.py", "*/func_*ward.py", "level_*/task_*/func_*ward.py")
    places = (folder / "tasks", folder)
    return next((place for place in places if any(any(place.glob(each)) for each in patterns)), None)


def _read_tree(folder: Path) -> Rows:
    top = _tasks_folder(folder) or folder
    for file in find_files(top, "**/func_*ward.py"):
        task, direction = file.parent, file.stem.removeprefix("func_")
        name = task.relative_to(top).as_posix() if task != top else task.resolve().name
        row: Fields = {"task_name": name, "forward": direction == "forward"}
        row["task_code"] = file_text(file, folder)
        if level := LEVEL_FOLDER.fullmatch(task.resolve().parent.name):
            original = next((each for number, each in numbered_files(task) if number), None)
            title = original.stem if original else task.name
            row |= {"level": level[1], "name": f"L{level[1]}_{title}/{direction}"}
            if original:  # KernelBench's own file, by which decontamination knows the task
                row["module_code"] = file_text(original, folder)
        for key, other in (("config", f"config_{direction}.json"), ("Code", f"{direction}.cu")):
            if (task / other).exists():
                row[key] = file_text(task / other, folder)
        if direction == "forward" and (labels := task / "filter_results.json").exists():
            row["filter_results"] = _json(labels, folder)
        yield row


def _json(file: Path, root: Path) -> Any:
    try:
        return json.loads(file_text(file, root))
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not JSON: {error}", file=file) from None


class _Tasks(TaskTree):
    title = "robust-kbench"
    conventions = (Convention.GRID, Convention.GRID_BACKWARD)

    def __init__(self, root: Path, top: Path) -> None:
        self._root = root
        home = top.resolve()
        prefix = f"{home.name}/" if any(top.glob("func_*ward.py")) else ""
        self._files = {
            prefix + file.relative_to(top).with_suffix("").as_posix(): file
            for file in find_files(top, "**/func_*ward.py")
        }

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        return cls(folder, top) if (top := _tasks_folder(folder)) else None

    def complete(self, entry: Entry) -> Entry | None:
        if (file := self._files.get((entry.source_id or "").removeprefix("tasks/"))) is None:
            return None
        config = file.with_name(f"config_{file.stem.removeprefix('func_')}.json")
        if not config.exists():
            return None
        return replace(
            entry,
            reference_code=entry.reference_code or checked_text(file, self._root),
            task_files=(SourceFile(config.name, checked_text(config, self._root)),),
        )


ROBUST_KBENCH = Format(
    name="robust-kbench",
    required=("task_name", "forward", "Code|task_code"),
    optional=("name", "level", "config", "Kernel Name", "Thought", "Speedup", "Correct"),
    build=_build,
    tree=Tree("robust-kbench's tree", _tasks_folder, _read_tree, rank=1),
    pairing=_Tasks,
)
