"""KernelBook: a module from GitHub, and the Triton that Inductor made of it."""

import json
from collections.abc import Iterator
from typing import Any

from release.model.entry import Entry, Kind
from release.sources import values
from release.sources.datasets.base import Format
from release.sources.datasets.conversation import naming, take_answer
from release.sources.row import Row
from release.validation.contract import Convention
from release.validation.languages import detect_language


def _build(row: Row) -> Iterator[Entry]:
    reference = row.require("python_code", values.code)
    answer = take_answer(row, "triton_code")
    entry_point, uuid = row.take("entry_point", values.label), row.take("uuid", values.label)
    yield Entry(
        **naming(row.take("name", values.label) or "_".join(filter(None, (uuid, entry_point))), reference),
        kind=Kind.KERNEL,
        level=row.take("level", values.level),
        language=detect_language(answer.code, Convention.MODEL) if answer.code else None,
        convention=Convention.MODEL,
        reference_code=reference,
        entry_point=entry_point,
        kernel_code=answer.code,
        reasoning=row.take("reasoning", values.text) or answer.reasoning,
        license=row.take("licenses", _license),
        source_id=uuid,
    )


def _license(value: Any) -> str | None:
    """Joins a repository's licences, each of which may apply to the file."""
    if isinstance(value, str) and value.startswith("["):
        value = json.loads(value.replace("'", '"'))
    return values.license(value)


KERNELBOOK = Format(
    name="kernelbook",
    required=("python_code", "triton_code"),
    optional=("name", "uuid", "entry_point", "licenses", "level", "reasoning"),
    build=_build,
)
