"""A grounded question and its answer, as a flat row."""

from collections.abc import Iterator

from release.entry import Dependency, Entry, Grounding, Kind, Origin
from release.sources import values
from release.sources.formats.base import Format
from release.sources.row import Row
from release.validation.contract import digest


def _build(row: Row) -> Iterator[Entry]:
    question, answer = row.require("question", values.text), row.require("answer", values.text)
    grounding = _grounding(row)
    operators = row.take("operator", values.labels) or ()
    yield Entry(
        name=row.take("name", values.label) or f"{grounding.library}_{digest(question)[:8]}",
        kind=Kind.QA,
        level=row.take("level", values.level),
        operators=operators,
        operators_origin=Origin.INFERRED if operators and grounding.sha256 else None,  # we derived it
        question=question,
        answer=answer,
        qa_kind=row.take("qa_kind", values.keyword)
        or ("kernel_impl" if answer.startswith("```") else "qa_explanation"),
        grounding=grounding,
        license=row.take("license", values.keyword),
        source_id=row.take("id", values.label),
    )


def _grounding(row: Row) -> Grounding:
    first, last = row.take("first_line", values.line_number), row.take("last_line", values.line_number)
    if first and last and last < first:
        raise row.fault("last_line", f"{last} comes before the first line, {first}")
    dependencies = tuple(
        Dependency(each.require("name", values.label), each.require("file", values.label))
        for each in row.rows("dependencies")
    )
    return Grounding(
        library=row.require("library", values.label),
        revision=row.take("revision", values.label),
        file=row.take("file", values.label),
        first_line=first,
        last_line=last,
        sha256=row.take("sha256", values.keyword),
        dependencies=dependencies if row.has("dependencies") else None,
    )


ROCM_QA = Format(
    name="rocm-qa",
    required=("question", "answer", "library"),
    optional=(
        *("id", "name", "qa_kind", "level", "operator", "license"),
        *("revision", "file", "first_line", "last_line", "sha256", "dependencies"),
    ),
    build=_build,
)
