"""Rows for supervised training: a request and its answer."""

from collections.abc import Iterable
from dataclasses import dataclass

from release.exporting.choosing import has_passed
from release.exporting.dialogue import answer_of, prompt_of
from release.exporting.formats.base import Facts, Format, Request, with_files, without_kernel, without_module
from release.exporting.tables import write_table
from release.model.entry import Entry, Kind, Message
from release.validation.contract import Convention


@dataclass(frozen=True, slots=True, kw_only=True)
class Metadata(Facts):
    kernel_name: str
    pass_exe: bool | None
    # To the letter, which code in a fence is not.
    kernel_code: str | None
    functional_code: str | None
    baseline_code: str | None


@dataclass(frozen=True, slots=True)
class ChatRow:
    messages: tuple[Message, ...]
    reference: str | None
    metadata: Metadata


def without_dialogue(entry: Entry) -> str | None:
    """Why a kernel cannot be put as the answer to a request."""
    if reason := without_kernel(entry) or with_files(entry):
        return reason
    if entry.convention is Convention.SCRIPT:
        return None if entry.instruction else "its task is not put in words"
    return None if entry.baseline_code and not entry.task_files else without_module(entry)


def _row(entry: Entry, request: Request) -> ChatRow:
    metadata = Metadata.of(entry, kernel_name=entry.name, pass_exe=has_passed(entry))
    messages = (*prompt_of(entry, request.template), answer_of(entry, request.reasoning))
    return ChatRow(messages, entry.reference_code, metadata)


def _write(entries: Iterable[Entry], request: Request) -> int:
    rows = (_row(entry, request) for entry in entries)
    return write_table(request.draft, request.path.suffix, ChatRow, rows)


CHAT = Format(
    name="chat",
    suffixes=(".parquet", ".jsonl"),
    options=("best", "reasoning", "template"),
    refusal=lambda entry: None if entry.kind is Kind.QA else without_dialogue(entry),
    write=_write,
)
