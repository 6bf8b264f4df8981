"""An entry as a request and an answer: rows for supervised training, and the prompts of other formats."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from release.exporting.formats.base import (
    Facts,
    Format,
    Request,
    has_passed,
    with_files,
    without_kernel,
    without_module,
)
from release.exporting.tables import write_table
from release.model.entry import Entry, Kind, Message
from release.model.markdown import code_block
from release.validation.contract import Convention, Language
from release.validation.languages import LANGUAGES


def prompt_of(entry: Entry) -> tuple[Message, ...]:
    """The source's own opening turns if they state the whole task, or else a request that does."""
    if entry.kind is Kind.QA:
        return (Message("user", entry.question or ""),)
    opening = tuple(takewhile(lambda turn: turn.role.lower() != "assistant", entry.messages))
    asked = "".join(turn.content for turn in opening if turn.role == "user")
    if asked and not _unquoted(entry, asked):
        return opening
    words = entry.instruction or _request(entry)
    return (Message("user", "\n\n".join([words, *_unquoted(entry, words)])),)


def answer_of(entry: Entry, with_reasoning: bool) -> Message:
    text = entry.answer if entry.kind is Kind.QA else code_block(entry.kernel_code or "", syntax_of(entry))
    thinking = f"<think>\n{entry.reasoning}\n</think>\n\n" if with_reasoning and entry.reasoning else ""
    return Message("assistant", f"{thinking}{text}")


def syntax_of(entry: Entry) -> str:
    return dialect_of(entry) if entry.convention is Convention.EXTENSION else "python"


def dialect_of(entry: Entry) -> str:
    return entry.language if entry.language and LANGUAGES[entry.language].is_cpp else Language.HIP


def _unquoted(entry: Entry, said: str) -> list[str]:
    """The parts of the task that `said` lacks, each under a heading."""
    if entry.convention is Convention.SCRIPT:  # its reference is a solution
        return []
    parts = (
        ("The PyTorch module", entry.reference_code, "python"),
        ("Its functional form, whose `fn` the kernel replaces", entry.functional_code, "python"),
        ("The kernel to improve on", entry.baseline_code, dialect_of(entry)),
    )
    return [
        f"{heading}:\n\n{code_block(code, label)}"
        for heading, code, label in parts
        if code and code.strip() not in said
    ]


def _request(entry: Entry) -> str:
    language = LANGUAGES[entry.language].title if entry.language else "custom GPU"
    means = "" if entry.language is Language.PYTORCH else f" with {language} kernels,"
    request = f"Rewrite this{means} so that it gives the same outputs in less time."
    if entry.convention is Convention.EXTENSION:
        return f"{request} Answer with one source file of a PyTorch extension that exports `forward`."
    return f"{request} Answer with one Python file that defines `{entry.entry_point or 'Model'}New`."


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


def _row(entry: Entry, with_reasoning: bool) -> ChatRow:
    metadata = Metadata.of(entry, kernel_name=entry.name, pass_exe=has_passed(entry))
    return ChatRow((*prompt_of(entry), answer_of(entry, with_reasoning)), entry.reference_code, metadata)


def _write(entries: Iterable[Entry], request: Request) -> int:
    rows = (_row(entry, request.reasoning) for entry in entries)
    return write_table(request.draft, request.path.suffix, ChatRow, rows)


CHAT = Format(
    name="chat",
    suffixes=(".parquet", ".jsonl"),
    options=("best", "reasoning"),
    refusal=lambda entry: None if entry.kind is Kind.QA else without_dialogue(entry),
    write=_write,
)
