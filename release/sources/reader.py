"""Streams a source's rows through their format. Every row comes out, as its entries or set aside."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from release.entry import Entry, Kind
from release.errors import InputError
from release.sources.containers import read_rows
from release.sources.containers.base import BrokenRow
from release.sources.detection import detect_format
from release.sources.formats.base import Format
from release.sources.parts import Part, exists, parts_of
from release.sources.rejects import malformed, without_kernel
from release.sources.row import Fields, MalformedRow, Row
from release.sources.selection import Selection
from release.sources.values import json_text

if TYPE_CHECKING:  # a recipe is checked against the formats, so it imports this package
    from release.recipe import Recipe, Subset


@dataclass(frozen=True, slots=True)
class _Source:
    selection: Selection
    format: str | None = None
    subset: str = ""
    license: str | None = None


def read_subset(recipe: "Recipe", subset: "Subset", *, strict: bool = False) -> Iterator[Entry]:
    """With `strict`, a malformed row raises InputError instead of being set aside."""
    selection, field = Selection(subset.fields, subset.drop), f"subsets[{recipe.subsets.index(subset) + 1}]"
    for source in subset.sources:
        if not exists(path := recipe.folder / source):
            raise InputError(f"{str(path)!r} does not exist", file=recipe.file, field=f"{field}.sources")
    for source in subset.sources:
        parts = parts_of(recipe.folder / source, recipe.source_name(source))
        yield from _read(parts, _Source(selection, subset.format, subset.name, subset.license), strict)
    for key, cause in selection.unmatched():
        raise InputError(cause, file=recipe.file, field=f"{field}.{key}")


def read_source(path: Path, *, strict: bool = False) -> Iterator[Entry]:
    """With `strict`, a malformed row raises InputError instead of being set aside."""
    yield from _read(parts_of(path, path.name or path.resolve().name), _Source(Selection({}, ())), strict)


def _read(parts: list[Part], source: _Source, strict: bool) -> Iterator[Entry]:
    for part in parts:
        with part.naming_errors():
            yield from _read_part(part, source, strict)


def _read_part(part: Part, source: _Source, strict: bool) -> Iterator[Entry]:
    format = detect_format(part.path, source.selection.remapped, source.format)
    first_fault: tuple[int, MalformedRow] | None = None
    any_usable = False
    for number, row in enumerate(read_rows(part.path), 1):
        row = source.selection.apply(row)
        try:
            entries, extra = _build(format, row, source.selection)
            any_usable = True
        except MalformedRow as fault:
            if strict:
                raise InputError(fault.cause, file=part.path, row=number, field=fault.field) from None
            first_fault = first_fault or (number, fault)
            place = InputError(fault.cause, file=part.name, row=number, field=fault.field)
            entries = [malformed(str(place))]
            extra = {"text": row.text} if isinstance(row, BrokenRow) else row
        extra_text = json_text(extra) if extra else None
        for entry in entries:
            yield _placed(entry, part, source, number, extra_text)
    if first_fault and not any_usable:
        number, first = first_fault
        cause = f"{first.cause}; no other row is usable"
        raise InputError(cause, file=part.path, row=number, field=first.field)


def _build(format: Format, fields: Fields | BrokenRow, selection: Selection) -> tuple[list[Entry], Fields]:
    if isinstance(fields, BrokenRow):
        raise MalformedRow(fields.field, fields.cause)
    row = Row(fields, selection.remapped)
    entries = [
        without_kernel(entry) if entry.kind is Kind.KERNEL and entry.kernel_code is None else entry
        for entry in format.build(row)
    ]
    return entries, row.rest()


def _placed(entry: Entry, part: Part, source: _Source, number: int, extra: str | None) -> Entry:
    return replace(
        entry,
        subset=source.subset,
        license=entry.license or source.license,
        source=part.name,
        source_row=number,
        extra=extra,
    )
