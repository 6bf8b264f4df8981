"""Rows from `release export` state what a prompt and a code fence can only suggest."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from release.entry import DEFAULT_SPLIT, REJECTED_SPLIT, Entry, Kind
from release.layout.manifest import EXPORTER
from release.sources import values
from release.sources.formats.generic import PARSERS, member_of
from release.sources.notes import splice_notes
from release.sources.row import Row
from release.validation.contract import Convention, Language

_TEXTS = ("kernel_code", "functional_code", "baseline_code", "entry_point", "license")
_STATED: dict[str, Callable[[Any], Any]] = {name: PARSERS[name] for name in _TEXTS} | {
    "language": member_of(Language),
    "convention": member_of(Convention),
    "kind": member_of(Kind),
}


def as_exported(entry: Entry, row: Row, group: str) -> Entry:
    """`group` is the field in which an export keeps its facts. Other rows stay as they were read."""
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
