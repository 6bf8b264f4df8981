"""KernelBench: its tasks as a table or level folders, and tasks paired with a `ModelNew`, as in CUDA-L1."""

from collections.abc import Iterator
from pathlib import Path

from release.model.entry import Entry, Kind
from release.sources import values
from release.sources.containers.base import LEVEL_FOLDER, Rows, Tree, file_text, find_files, numbered_files
from release.sources.datasets.base import Format
from release.sources.datasets.conversation import leading_operators, naming
from release.sources.row import Row
from release.validation.contract import Convention
from release.validation.languages import detect_language


def _build_task(row: Row) -> Iterator[Entry]:
    code, level = row.require("code", values.code), row.take("level", values.level)
    number = row.take("problem_id", values.task_number)
    yield Entry(
        **naming(row.take("name", values.label), code),
        kind=Kind.TASK,
        level=level,
        convention=Convention.MODEL,
        reference_code=code,
        source_id=number and "_".join(filter(None, (level, number))),
    )


def _levels(folder: Path) -> list[Path]:
    places = (folder.resolve(), *find_files(folder, "level*"), *find_files(folder, "KernelBench/level*"))
    return [place for place in places if LEVEL_FOLDER.fullmatch(place.name) and any(place.glob("*.py"))]


def _read_tree(folder: Path) -> Rows:
    for level in _levels(folder):
        for number, file in numbered_files(level):
            yield {
                "code": file_text(file, folder),
                "level": level.name,
                "name": file.stem,
                "problem_id": number,
            }


def _build_pair(row: Row) -> Iterator[Entry]:
    reference = row.require("ref_code", values.code)
    kernel = row.take("custom_code", values.code)
    level = row.take("level_id", values.level) or row.take("level", values.level)
    own_id = row.take("id", values.label)
    number = row.take("task_id", values.task_number, keep=bool(own_id))
    number = number or row.take("problem_id", values.task_number, keep=bool(own_id))
    task = "_".join(filter(None, (level, number))) if number else None
    name = row.take("name", values.label)
    yield Entry(
        name=name or _name(task, reference),
        name_inferred=not name,
        kind=Kind.KERNEL,
        level=level,
        language=detect_language(kernel, Convention.MODEL) if kernel else None,
        convention=Convention.MODEL,
        reference_code=reference,
        kernel_code=kernel,
        claimed_speedup=row.take("score_default", values.speedup),
        source_id=own_id or task,
    )


def _name(task: str | None, reference: str) -> str:
    return "_".join((task, *leading_operators(reference))) if task else naming(None, reference)["name"]


KERNELBENCH_PAIRS = Format(
    name="kernelbench-pairs",
    required=("ref_code", "custom_code"),
    optional=("name", "id", "level_id", "level", "task_id", "problem_id", "score_default"),
    build=_build_pair,
)

KERNELBENCH = Format(
    name="kernelbench",
    required=("code", "problem_id|level"),
    optional=("name",),
    build=_build_task,
    tree=Tree("KernelBench's level folders", _levels, _read_tree),
    has_bare_tasks=True,
)
