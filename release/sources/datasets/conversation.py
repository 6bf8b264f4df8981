"""What the formats with prompts and answers share, such as reading the rows of `release export` back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypedDict

from release.model.entry import DEFAULT_SPLIT, REJECTED_SPLIT, Entry, Kind, Message
from release.sources import values
from release.sources.code.answers import Answer, detect_convention, parse_answer, quoted_task, trimmed
from release.sources.code.operators import infer_operators
from release.sources.code.splicing import splice_notes
from release.sources.datasets.generic import PARSERS, member_of
from release.sources.row import Row
from release.store.manifest import EXPORTER
from release.validation.contract import Convention, Language, digest
from release.validation.languages import detect_language

_OPERATORS_IN_NAME = 4
_TEXTS = ("kernel_code", "functional_code", "baseline_code", "entry_point", "license")
_STATED: dict[str, Callable[[Any], Any]] = {name: PARSERS[name] for name in _TEXTS} | {
    "language": member_of(Language),
    "convention": member_of(Convention),
    "kind": member_of(Kind),
}


class Naming(TypedDict):
    name: str
    name_inferred: bool


def read_messages(row: Row, name: str) -> tuple[Message, ...]:
    return tuple(
        Message(turn.require("role", values.label), turn.take("content", _content) or "")
        for turn in row.rows(name)
    )


def said_by(role: str, messages: Sequence[Message]) -> list[str]:
    return [message.content for message in messages if message.role.lower() == role]


def last_answer(messages: Sequence[Message]) -> Answer | None:
    """The last answer of a dialogue that has code, or else its last answer."""
    answers = (parse_answer(text) for text in reversed(said_by("assistant", messages)))
    last = next(answers, None)
    return last if last is None or last.code else next((answer for answer in answers if answer.code), last)


def take_answer(row: Row, name: str) -> Answer:
    """Takes a model's answer. Where there is more to it than code, it also stays in `extra`."""
    answer = parse_answer(row.take(name, values.code, keep=True) or "")
    if answer.is_bare:
        row.take(name, values.code)
    return answer


def answered(prompts: list[str], answer: Answer | None, reference: str | None, **fields: Any) -> Entry:
    """A task if there is no answer, or else a kernel. `fields` are further fields of the entry."""
    kernel = trimmed(answer.code) if answer and answer.code else None
    task = quoted_task(prompts, kernel)
    reference = reference or task.reference
    is_extension = detect_convention(kernel) is Convention.EXTENSION if kernel else task.functional
    convention = Convention.EXTENSION if is_extension else Convention.MODEL
    dialect = Language.HIP if any("```hip" in prompt for prompt in prompts) else None
    return Entry(
        **naming(fields.pop("name", None), reference, prompts),
        kind=Kind.KERNEL if answer else Kind.TASK,
        language=detect_language(f"{task.baseline or ''}\n{kernel}", convention, dialect) if kernel else None,
        convention=convention,
        reference_code=reference,
        functional_code=task.functional,
        baseline_code=task.baseline,
        kernel_code=kernel,
        reasoning=fields.pop("reasoning", None) or (answer.reasoning if answer else None),
        findings=splice_notes(task.baseline, kernel),
        **fields,
    )


def naming(given: str | None, reference: str | None, otherwise: object = None) -> Naming:
    if given:
        return Naming(name=given, name_inferred=False)
    operators = leading_operators(reference) if reference else ()
    return Naming(
        name="_".join((*operators, digest(reference or otherwise)[:8])), name_inferred=bool(reference)
    )


def leading_operators(reference: str) -> tuple[str, ...]:
    return infer_operators(reference)[:_OPERATORS_IN_NAME]


def _content(value: Any) -> str | None:
    """Text, or a list of parts that each have a `text`."""
    if isinstance(value, list) and all(isinstance(part, dict) and "text" in part for part in value):
        return values.paragraphs(*(values.text(part["text"]) for part in value))
    return values.text(value)


def as_exported(entry: Entry, row: Row, group: str) -> Entry:
    """Applies the facts that an export keeps in the field `group`. Other rows stay as they were read."""
    if not row.take(f"{group}.generator", lambda value: value == EXPORTER, keep=True):
        return entry
    places = {name: place for name in _STATED if row.has(place := f"{group}.{name}")}
    stated: dict[str, Any] = {name: row.take(place, _STATED[name]) for name, place in places.items()}
    entry = replace(entry, **stated)
    entry = replace(
        entry,
        split=row.take(f"{group}.split", _split) or DEFAULT_SPLIT,
        findings=splice_notes(entry.baseline_code, entry.kernel_code),
    )
    return _as_question(entry) if entry.kind is Kind.QA else entry


def _split(value: Any) -> str | None:
    return None if value == REJECTED_SPLIT else values.split(value)


def _as_question(entry: Entry) -> Entry:
    question, answer = entry.messages[0].content, entry.messages[-1].content
    reasoning = None
    if answer.startswith("<think>\n"):
        reasoning, _, answer = answer.removeprefix("<think>\n").partition("\n</think>\n\n")
    return replace(
        entry, question=question, answer=answer, reasoning=reasoning, reference_code=None, messages=()
    )
