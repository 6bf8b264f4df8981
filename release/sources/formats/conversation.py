"""What the formats with prompts and answers share."""

from collections.abc import Sequence
from typing import Any, TypedDict

from release.entry import Entry, Kind, Message
from release.operators import infer_operators
from release.sources import values
from release.sources.answers import Answer, part_answer, trimmed
from release.sources.languages import detect_convention
from release.sources.notes import splice_notes
from release.sources.prompts import quoted_task
from release.sources.row import Row
from release.validation.contract import Convention, Language, digest
from release.validation.languages import detect_language

_OPERATORS_IN_NAME = 4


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
    """A dialogue is one entry. Its kernel is the last that the assistant wrote."""
    answers = (part_answer(text) for text in reversed(said_by("assistant", messages)))
    last = next(answers, None)
    return last if last is None or last.code else next((answer for answer in answers if answer.code), last)


def take_answer(row: Row, name: str) -> Answer:
    """Where there is more to it than code, the whole answer also stays in `extra`."""
    answer = part_answer(row.take(name, values.code, keep=True) or "")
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
    operators = infer_operators(reference)[:_OPERATORS_IN_NAME] if reference else ()
    return Naming(
        name="_".join((*operators, digest(reference or otherwise)[:8])), name_inferred=bool(reference)
    )


def _content(value: Any) -> str | None:
    """Text, or a list of parts that each have a `text`."""
    if isinstance(value, list) and all(isinstance(part, dict) and "text" in part for part in value):
        return values.paragraphs(*(values.text(part["text"]) for part in value))
    return values.text(value)
