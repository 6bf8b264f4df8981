"""The records of AMD's v0.2 dataset, as one JSON array. Each holds one entry."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from release.exporting.choosing import failures_of, has_passed
from release.exporting.dialogue import syntax_of
from release.exporting.formats.base import Facts, Format, Request, without_kernel, without_module
from release.exporting.interface import dialect_of
from release.exporting.tables import write_array
from release.model.entry import REJECTED_SPLIT, Entry, Grounding, Kind, Message
from release.model.markdown import code_block
from release.validation.contract import Language

_LAST_BLOCK = re.compile(r"(?:(?P<prose>.*)\n\n)?(`{3,})(?P<label>[a-z+]*)\n(?P<code>.*\n)\2", re.S)


@dataclass(frozen=True, slots=True)
class Item:
    content: str
    language: str
    version: str | None = None
    path: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Extra(Facts):
    verified_status: str | None
    library: str | None
    revision: str | None
    file: str | None
    first_line: int | None
    last_line: int | None


@dataclass(frozen=True, slots=True)
class Meta:
    task_type: str
    difficulty_level: str | None
    operation: tuple[str, ...]
    extra: Extra


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    id: str
    name: str
    question_instruction: str
    question_context: str = ""
    question_code: tuple[Item, ...] = ()
    benchmark_code: tuple[Item, ...] = ()
    answer_code: tuple[Item, ...] = ()
    answer_text: str | None = None
    entry_point: str | None
    reasoning: str | None
    messages: tuple[Message, ...] | None
    meta: Meta


def _record(entry: Entry) -> Record:
    record = Record(
        id=entry.id,
        name=entry.name,
        question_instruction=(entry.question if entry.kind is Kind.QA else entry.instruction) or "",
        entry_point=entry.entry_point,
        reasoning=entry.reasoning,
        messages=entry.messages or None,
        meta=Meta(_task_type(entry), entry.level, entry.operators, _extra(entry)),
    )
    return _with_answer(record, entry.answer or "") if entry.kind is Kind.QA else _with_code(record, entry)


def _with_code(record: Record, entry: Entry) -> Record:
    module = _items(entry.reference_code, "python", "module")
    syntax = "triton" if entry.language is Language.TRITON else syntax_of(entry)
    files = (Item(file.content, syntax, path=file.path) for file in entry.files)
    return replace(
        record,
        question_code=(*module, *_items(entry.baseline_code, dialect_of(entry.language))),
        benchmark_code=(*module, *_items(entry.functional_code, "python", "functional")),
        answer_code=(*_items(entry.kernel_code, syntax), *files),
    )


def _with_answer(record: Record, answer: str) -> Record:
    """Adds the answer. A closing block of code goes to `answer_code`, where programs look for it."""
    block = _LAST_BLOCK.fullmatch(answer) if answer.endswith("```") else None
    if block and answer.endswith(code_block(block["code"], block["label"])) and block["code"].strip():
        code = _items(block["code"], block["label"])
        return replace(record, answer_text=block["prose"], answer_code=code)
    return replace(record, answer_text=answer)


def _items(code: str | None, language: str, version: str | None = None) -> tuple[Item, ...]:
    return (Item(code, language, version),) if code else ()


def _task_type(entry: Entry) -> str:
    if entry.kind is Kind.QA:
        return entry.qa_kind if entry.qa_kind == "kernel_impl" else "qa_explanation"
    return f"{dialect_of(entry.language) if entry.baseline_code else 'pytorch'}_to_{entry.language}"


def _extra(entry: Entry) -> Extra:
    at = entry.grounding or Grounding("")
    return Extra.of(
        entry,
        split=None if entry.split == REJECTED_SPLIT else entry.split,  # a name that no source may use
        verified_status=_verified_status(entry),
        library=at.library or None,
        revision=at.revision,
        file=at.file,
        first_line=at.first_line,
        last_line=at.last_line,
    )


def _verified_status(entry: Entry) -> str | None:
    if has_passed(entry):
        return "pass"
    if (code := next((finding.code for finding in failures_of(entry)), None)) in (None, "crash"):
        return code
    return "mismatch" if code and code.endswith(("mismatch", "low_precision")) else "error"


def _write(entries: Iterable[Entry], request: Request) -> int:
    return write_array(request.draft, map(_record, entries))


AMD = Format(
    name="amd",
    suffixes=(".json",),
    options=("best",),
    refusal=lambda entry: None if entry.kind is Kind.QA else without_kernel(entry) or without_module(entry),
    write=_write,
)
