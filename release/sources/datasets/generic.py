"""Any layout of kernels, tasks or questions. Its fields are named like a release's columns."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import StrEnum
from typing import Any, TypeVar

from release.model.entry import Entry, Grounding, Kind
from release.model.errors import choose_from, describe
from release.model.licenses import joint_id
from release.sources import values
from release.sources.code.answers import detect_convention
from release.sources.datasets.base import Format
from release.sources.row import Row
from release.validation.contract import Convention, Language, digest
from release.validation.languages import detect_language

E = TypeVar("E", bound=StrEnum)

_TEXTS: dict[str, Callable[[Any], Any]] = {
    "reference_code": values.code,
    "kernel_code": values.code,
    "functional_code": values.code,
    "baseline_code": values.code,
    "instruction": values.text,
    "reasoning": values.text,
    "question": values.text,
    "answer": values.text,
}
_LABELS: dict[str, Callable[[Any], Any]] = {
    "name": values.label,
    "source_id": values.label,
    "entry_point": values.label,
    "level": values.level,
    "operators": values.labels,
    "split": values.split,
    "license": lambda value: joint_id(values.labels(value)) or None,
    "claimed_speedup": values.speedup,
    "claimed_correct": values.flag,
    "qa_kind": values.keyword,
}
PARSERS = _TEXTS | _LABELS
_REQUIRED = ("reference_code", "kernel_code", "question")
_GROUNDING = tuple(f"grounding.{name}" for name in ("library", "revision", "file", "first_line", "last_line"))


def _build(row: Row) -> Iterator[Entry]:
    found = {name: value for name, parse in PARSERS.items() if (value := row.take(name, parse)) is not None}
    if not found.keys() & _REQUIRED:
        raise row.fault(next(filter(row.has, _REQUIRED), _REQUIRED[0]), "is missing or empty")
    if "name" not in found:
        found["name"] = found.get("source_id") or digest([found.get(name) for name in _REQUIRED])[:12]
    entry = Entry(kind=Kind.TASK, **found)
    if entry.question and not (entry.kernel_code or entry.reference_code):
        row.require("answer", values.text)
        yield replace(entry, kind=Kind.QA, grounding=_grounding(row))
        return
    kernel, language = entry.kernel_code, row.take("language", member_of(Language))
    convention = row.take("convention", member_of(Convention))
    convention = convention or (detect_convention(kernel) if kernel else Convention.MODEL)
    yield replace(
        entry,
        kind=Kind.KERNEL if row.expects("kernel_code") else Kind.TASK,
        convention=convention,
        language=(language or detect_language(kernel, convention)) if kernel else None,
    )


def member_of(choices: type[E]) -> Callable[[Any], E]:
    def parse(value: Any) -> E:
        try:
            return choices(values.keyword(value) or "")
        except ValueError:
            raise ValueError(
                f"{describe(value)} is not known; {choose_from(map(str, choices), str(value))}"
            ) from None

    return parse


def _grounding(row: Row) -> Grounding | None:
    if (library := row.take(_GROUNDING[0], values.label)) is None:
        return None
    revision, file = (row.take(name, values.label) for name in _GROUNDING[1:3])
    first, last = (row.take(name, values.line_number) for name in _GROUNDING[3:])
    return Grounding(library, revision, file, first, last)


GENERIC = Format(
    name="generic",
    required=("|".join(_REQUIRED),),
    optional=(*(name for name in PARSERS if name not in _REQUIRED), "language", "convention", *_GROUNDING),
    build=_build,
)
