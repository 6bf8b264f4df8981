"""Gives every entry a level and operators: its source's where it has them, inferred ones otherwise."""

from collections.abc import Callable
from typing import TypedDict

from release.entry import Entry, Kind, Origin
from release.levels import infer_level, pytorch_reference
from release.operators import (
    canonical_name,
    family_of,
    infer_operators,
    kernel_operators,
    named_operators,
    named_routines,
)

Operators = tuple[str, ...]

_OPENING = 300  # characters of a question or instruction; further on it describes steps, not the task


class Labels(TypedDict):
    level: str | None
    level_origin: Origin | None
    operators: Operators
    operator_families: Operators
    operators_origin: Origin | None
    claimed_operators: Operators


class Labeller:
    """Takes identified entries, and reads each distinct task's code once."""

    def __init__(self) -> None:
        self._by_hash: dict[str, Operators] = {}

    def labels(self, entry: Entry) -> Labels:
        if entry.operators:
            operators = tuple(dict.fromkeys(map(canonical_name, entry.operators)))
            origin = entry.operators_origin or Origin.SOURCE
        else:
            operators, origin = self._operators(entry), Origin.INFERRED
        level = entry.level or infer_level(entry, len(operators))
        level_origin = (entry.level_origin or Origin.SOURCE) if entry.level else Origin.INFERRED
        return Labels(
            level=level,
            level_origin=level_origin if level else None,
            operators=operators,
            operator_families=tuple(map(family_of, operators)),
            operators_origin=origin if operators else None,
            claimed_operators=entry.claimed_operators or (entry.operators if origin is Origin.SOURCE else ()),
        )

    def _operators(self, entry: Entry) -> Operators:
        if reference := pytorch_reference(entry):
            return self._once(entry.task_id, infer_operators, reference) or named_operators(entry.name)
        if entry.kind is Kind.QA:
            return _of_question(entry)
        if task := entry.reference_code or entry.baseline_code:
            in_code = self._once(entry.task_id, kernel_operators, task)
        else:
            in_code = self._once(entry.kernel_id or "", kernel_operators, entry.kernel_code or "")
        return named_operators(entry.name) or in_code or _first_named(entry.instruction)

    def _once(self, content_hash: str, infer: Callable[[str], Operators], code: str) -> Operators:
        if (found := self._by_hash.get(content_hash)) is None:
            found = self._by_hash[content_hash] = infer(code)
        return found


def _of_question(entry: Entry) -> Operators:
    """In a question about a library only its routines count, as `mean` or `max` is likelier a plain word."""
    if not entry.grounding:
        return _first_named(entry.name, entry.question) or kernel_operators(entry.answer or "")
    texts = entry.name, entry.grounding.file or "", (entry.question or "")[:_OPENING]
    return next(filter(None, map(named_routines, texts)), ())


def _first_named(*texts: str | None) -> Operators:
    return next(filter(None, (named_operators(text[:_OPENING]) for text in texts if text)), ())
