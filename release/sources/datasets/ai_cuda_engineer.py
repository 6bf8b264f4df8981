"""Sakana AI's AI CUDA Engineer Archive: one CUDA extension a row."""

from collections.abc import Iterator

from release.model.entry import Entry, Kind
from release.sources import values
from release.sources.code.answers import take_kernel
from release.sources.datasets.base import Format
from release.sources.row import Row
from release.validation.contract import Convention, digest
from release.validation.languages import detect_language


def _build(row: Row) -> Iterator[Entry]:
    reference = row.require("PyTorch_Code_Module", values.code)
    kernel = (answer := take_kernel(row, "CUDA_Code")).code
    level = row.take("Level_ID", values.level)
    own_id = row.take("id", values.label)
    number = row.take("Task_ID", values.task_number, keep=bool(own_id))
    yield Entry(
        name=row.take("name", values.label) or _name(row) or digest(reference, kernel)[:8],
        kind=Kind.KERNEL,
        level=level,
        language=detect_language(kernel, Convention.EXTENSION) if kernel else None,
        convention=Convention.EXTENSION,
        reference_code=reference,
        functional_code=row.take("PyTorch_Code_Functional", values.code),
        kernel_code=kernel,
        reasoning=answer.reasoning,
        claimed_speedup=row.take("CUDA_Speedup_Native", values.speedup),
        claimed_correct=row.take("Correct", values.flag),
        source_id=own_id or (number and "_".join(filter(None, (level, number)))),
    )


def _name(row: Row) -> str:
    return "/".join(filter(None, (row.take("Op_Name", values.label), row.take("Kernel_Name", values.label))))


AI_CUDA_ENGINEER = Format(
    name="ai-cuda-engineer",
    required=("PyTorch_Code_Module", "CUDA_Code"),
    optional=(
        *("name", "id", "Op_Name", "Kernel_Name", "Level_ID", "Task_ID"),
        *("PyTorch_Code_Functional", "Correct", "CUDA_Speedup_Native"),
    ),
    build=_build,
)
