"""Any layout of kernels, tasks or questions. Its fields are named like a release's columns."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import StrEnum
from typing import Any, TypeVar

from release.model.entry import FUNCTIONS, Entry, Grounding, Kind
from release.model.errors import choose_from, describe
from release.sources import values
from release.sources.code.answers import called_as, detect_convention, take_kernel
from release.sources.datasets.base import Format
from release.sources.row import Row
from release.validation.contract import Convention, Language, digest
from release.validation.languages import detect_language

E = TypeVar("E", bound=StrEnum)

PARSERS: dict[str, Callable[[Any], Any]] = {
    "reference_code": values.code,
    "kernel_code": values.code,
    "functional_code": values.code,
    "baseline_code": values.code,
    "instruction": values.text,
    "reasoning": values.text,
    "question": values.text,
    "answer": values.text,
    "name": values.label,
    "source_id": values.label,
    "entry_point": values.label,
    "level": values.level,
    "operators": values.labels,
    "split": values.split,
    "license": values.license,
    "claimed_speedup": values.speedup,
    "claimed_correct": values.flag,
    "qa_kind": values.keyword,
}
GROUNDING = ("library", "revision", "file", "first_line", "last_line")
_REQUIRED = ("reference_code", "kernel_code", "question")


def _build(row: Row) -> Iterator[Entry]:
    answer = take_kernel(row, "kernel_code")
    taken = {name: row.take(name, parse) for name, parse in PARSERS.items() if name != "kernel_code"}
    taken |= {"kernel_code": answer.code, "reasoning": taken["reasoning"] or answer.reasoning}
    found = {name: value for name, value in taken.items() if value is not None}
    if not found.keys() & _REQUIRED:
        raise row.fault(next(filter(row.has, _REQUIRED), _REQUIRED[0]), "is missing or empty")
    if "name" not in found:
        found["name"] = found.get("source_id") or digest([found.get(name) for name in _REQUIRED])[:12]
    entry = Entry(kind=Kind.TASK, **found)
    if entry.question and not (entry.kernel_code or entry.reference_code):
        row.require("answer", values.text)
        yield replace(entry, kind=Kind.QA, grounding=read_grounding(row, "grounding.", in_order=False))
        return
    kernel, language = entry.kernel_code, row.take("language", member_of(Language))
    convention = row.take("convention", member_of(Convention))
    shape = convention or Convention.MODEL
    if kernel and convention in (None, *FUNCTIONS):  # a function can be Python or C++
        shape = detect_convention(kernel)
    if kernel and (name := entry.entry_point) and f"class {name}" not in (entry.reference_code or ""):
        convention = convention or called_as(kernel, name)
    yield replace(
        entry,
        kind=Kind.KERNEL if row.expects("kernel_code") else Kind.TASK,
        convention=convention or shape,
        language=(language or detect_language(kernel, shape)) if kernel else None,
    )


def member_of(choices: type[E]) -> Callable[[Any], E]:
    def parse(value: Any) -> E:
        try:
            return choices(values.keyword(value) or "")
        except ValueError:
            advice = choose_from(map(str, choices), str(value))
            raise ValueError(f"{describe(value)} is not known; {advice}") from None

    return parse


def read_grounding(row: Row, prefix: str, in_order: bool = True) -> Grounding | None:
    """The place in a library that a row cites, from the fields named `prefix` and one of GROUNDING."""
    if (library := row.take(f"{prefix}library", values.label)) is None:
        return None
    first, last = (row.take(prefix + name, values.line_number) for name in ("first_line", "last_line"))
    if in_order and first and last and last < first:
        raise row.fault(f"{prefix}last_line", f"{last} comes before the first line, {first}")
    revision, file = (row.take(prefix + name, values.label) for name in ("revision", "file"))
    return Grounding(library, revision, file, first, last)


GENERIC = Format(
    name="generic",
    required=("|".join(_REQUIRED),),
    optional=(
        *(name for name in (*PARSERS, "language", "convention") if name not in _REQUIRED),
        *(f"grounding.{name}" for name in GROUNDING),
    ),
    build=_build,
)
