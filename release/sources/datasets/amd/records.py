"""AMD's v0.2 record: a PyTorch task with HIP or Triton kernels, or a question about a ROCm library."""

import functools
import re
from collections.abc import Iterable
from typing import Any

from release.model.entry import DEFAULT_SPLIT, Entry, Kind
from release.model.markdown import code_block
from release.sources import values
from release.sources.datasets.amd.kernels import KERNEL_TYPES, Item, Record, build_kernels, read_items
from release.sources.datasets.amd.tree import AMD_TREE
from release.sources.datasets.amd.variants import VariantMerge
from release.sources.datasets.base import Format
from release.sources.datasets.conversation import read_messages
from release.sources.datasets.generic import GROUNDING, read_grounding
from release.sources.row import Row
from release.validation.contract import Convention, digest

_CLAIMS = {"pass": True, "mismatch": False, "error": False, "crash": False}

_QA_TYPES = ("kernel_impl", "qa_explanation")


def _build(row: Row) -> Iterable[Entry]:
    given = read_items(row, "question_code") + read_items(row, "benchmark_code")
    prompt = values.paragraphs(
        row.take("question_instruction", values.text), row.take("question_context", values.text)
    )
    operators = row.take("meta.operation", values.labels) or ()
    source_id = row.take("id", values.label)
    messages, reasoning = read_messages(row, "messages"), row.take("reasoning", values.text)
    record = Record(
        row=row,
        name=row.take("name", values.label)
        or "_".join(filter(None, (*operators, source_id or digest(prompt, [i.content for i in given])[:8]))),
        task_type=row.take("meta.task_type", _known_task_type),
        prompt=prompt,
        given=given,
        answers=read_items(row, "answer_code"),
        messages=messages,
        reasoning=reasoning,
        entry=functools.partial(
            Entry,
            split=row.take("meta.extra.split", values.split) or DEFAULT_SPLIT,
            level=row.take("meta.difficulty_level", values.level),
            operators=operators,
            reasoning=reasoning,
            messages=messages,
            claimed_speedup=row.take("meta.extra.speedup", values.speedup),
            claimed_correct=_claim(row),
            license=row.take("meta.extra.license", values.keyword),
            source_id=source_id,
        ),
    )
    return [_build_qa(record)] if _is_qa(record) else build_kernels(record)


def _known_task_type(value: Any) -> str | None:
    name = values.keyword(value)
    return name if name in _QA_TYPES or name in KERNEL_TYPES else None


def _is_qa(record: Record) -> bool:
    if record.task_type:
        return record.task_type in _QA_TYPES
    versions = ("module", "functional")
    if any(item.version in versions or item.convention is Convention.MODEL for item in record.given):
        return False
    return record.row.has("answer_text") or not any(item.has_entry_point for item in record.answers)


def _claim(row: Row) -> bool | None:
    """Whether the source calls it correct. How it failed says more than `false`, and stays in `extra`."""
    status = row.take("meta.extra.verified_status", values.keyword, keep=True)
    if status == "pass":
        row.take("meta.extra.verified_status", values.keyword)
    return _CLAIMS.get(status or "")


AMD = Format(
    name="amd",
    required=("question_code|benchmark_code|question_instruction", "answer_code|answer_text|messages"),
    optional=(
        *("id", "name", "entry_point", "question_context", "reasoning", "task_elsewhere"),
        *("meta.task_type", "meta.difficulty_level", "meta.operation"),
        *("meta.extra.split", "meta.extra.verified_status", "meta.extra.speedup", "meta.extra.license"),
        *(f"meta.extra.{name}" for name in GROUNDING),
    ),
    build=_build,
    tree=AMD_TREE,
    pairing=VariantMerge,
)


def _build_qa(record: Record) -> Entry:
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
        grounding=read_grounding(row, "meta.extra."),
    )


def _fenced(item: Item) -> str | None:
    return item.content and code_block(item.content, re.sub(r"[^\w+#-]", "", item.language or ""))
