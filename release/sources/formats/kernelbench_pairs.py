"""A KernelBench task with a candidate that defines `ModelNew`, as in CUDA-L1."""

from collections.abc import Iterator

from release.entry import Entry, Kind
from release.operators import infer_operators
from release.sources import values
from release.sources.formats.base import Format
from release.sources.row import Row
from release.validation.contract import Convention, digest
from release.validation.languages import detect_language

_OPERATORS_IN_NAME = 4


def _build(row: Row) -> Iterator[Entry]:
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
    operators = infer_operators(reference)[:_OPERATORS_IN_NAME]
    return "_".join((task, *operators) if task else (*operators, digest(reference)[:8]))


KERNELBENCH_PAIRS = Format(
    name="kernelbench-pairs",
    required=("ref_code", "custom_code"),
    optional=("name", "id", "level_id", "level", "task_id", "problem_id", "score_default"),
    build=_build,
)
