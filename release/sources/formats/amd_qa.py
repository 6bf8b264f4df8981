"""AMD's questions and answers about ROCm libraries."""

import re

from release.entry import Entry, Grounding, Kind
from release.sources import values
from release.sources.formats.amd_items import Item, Record
from release.sources.row import Row

QA_TYPES = ("kernel_impl", "qa_explanation")
GROUNDING_FIELDS = tuple(
    f"meta.extra.{name}" for name in ("library", "revision", "file", "first_line", "last_line")
)


def build_qa(record: Record) -> Entry:
    row = record.row
    if record.prompt is None:
        raise row.fault("question_instruction", "is missing or empty, and there is no PyTorch task either")
    prose = row.take("answer_text", values.text)
    if (answer := values.paragraphs(prose, *map(_fenced, record.answers))) is None:
        raise row.fault("answer_text", "is missing or empty, and so is answer_code")
    for item in record.given:
        item.row.put_back()
    return record.entry(
        name=record.name,
        kind=Kind.QA,
        question=record.prompt,
        answer=answer,
        qa_kind=record.task_type or ("qa_explanation" if prose else "kernel_impl"),
        grounding=_grounding(row),
    )


def _fenced(item: Item) -> str | None:
    if item.content is None:
        return None
    longest_run = max(map(len, re.findall(r"`+", item.content)), default=0)
    fence = "`" * max(3, longest_run + 1)
    language = re.sub(r"[^\w+#-]", "", item.language or "")
    code = item.content.removesuffix("\n")
    return f"{fence}{language}\n{code}\n{fence}"


def _grounding(row: Row) -> Grounding | None:
    if (library := row.take("meta.extra.library", values.label)) is None:
        return None
    first = row.take("meta.extra.first_line", values.line_number)
    last = row.take("meta.extra.last_line", values.line_number)
    if first and last and last < first:
        raise row.fault("meta.extra.last_line", f"{last} comes before the first line, {first}")
    revision = row.take("meta.extra.revision", values.label)
    return Grounding(library, revision, row.take("meta.extra.file", values.label), first, last)
