"""robust-kbench: the kernels in its results.csv, and the tasks of its tree."""

from collections.abc import Iterator

from release.entry import Entry, Kind
from release.sources import values
from release.sources.formats.base import Format
from release.sources.notes import task_missing
from release.sources.row import Row
from release.validation.contract import Convention, SourceFile
from release.validation.languages import detect_language

DIRECTIONS = {"forward": Convention.GRID, "backward": Convention.GRID_BACKWARD}


def grid_convention(problem: str) -> Convention | None:
    """Of a problem that is named like `layernorm/func_forward`."""
    _, found, direction = problem.rpartition("/func_")
    return DIRECTIONS.get(direction) if found else None


def _build(row: Row) -> Iterator[Entry]:
    task = row.require("task_name", values.label)
    direction = "forward" if row.require("forward", values.flag) else "backward"
    convention = DIRECTIONS[direction]
    kernel, reference = row.take("Code", values.code), row.take("task_code", values.code)
    config = row.take("config", values.text)
    parts = (task, direction, row.take("Kernel Name", values.label))
    yield Entry(
        name=row.take("name", values.label) or "/".join(filter(None, parts)),
        kind=Kind.KERNEL if row.has("Code") else Kind.TASK,
        level=row.take("level", values.level),
        findings=() if reference and config else task_missing(convention),
        language=detect_language(kernel, Convention.EXTENSION) if kernel else None,
        convention=convention,
        reference_code=reference,
        task_files=(SourceFile(f"config_{direction}.json", config),) if config else (),
        kernel_code=kernel,
        reasoning=row.take("Thought", values.text),
        claimed_speedup=row.take("Speedup", values.speedup),
        claimed_correct=row.take("Correct", values.flag),
        source_id=f"{task}/func_{direction}",
    )


ROBUST_KBENCH = Format(
    name="robust-kbench",
    required=("task_name", "forward", "Code|task_code"),
    optional=("name", "level", "config", "Kernel Name", "Thought", "Speedup", "Correct"),
    build=_build,
)
