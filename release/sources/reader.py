"""Streams a source's rows through their format. Every row comes out, as its entries or set aside."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from release.entry import DEFAULT_SPLIT, Entry, Kind, changed
from release.errors import InputError
from release.identity import content_hash
from release.layout.built import Release
from release.screening.licenses import license_id
from release.screening.provenance import own_license, own_revision, own_split
from release.sources.containers import read_rows
from release.sources.containers.amd_tree import AMD_TREE
from release.sources.containers.base import BrokenRow
from release.sources.detection import detect_format
from release.sources.folders import split_of
from release.sources.formats.base import Format
from release.sources.own_release import chosen_subsets, read_entries, release_in
from release.sources.parts import Part, parts_of, source_fault
from release.sources.rejects import malformed, without_kernel
from release.sources.row import Fields, MalformedRow, Row
from release.sources.selection import Selection
from release.sources.task_trees import is_task_tree, with_tasks
from release.sources.values import json_text
from release.sources.variants import merged
from release.validation.contract import Status

if TYPE_CHECKING:  # a recipe is checked against the formats, so it imports this package
    from release.recipe import Recipe, Subset


@dataclass(frozen=True, slots=True)
class _Source:
    selection: Selection
    format: str | None = None
    subset: str = ""
    license: str | None = None
    tasks: Path | None = None
    from_subset: str | None = None
    revision: str | None = None


def read_subset(recipe: "Recipe", subset: "Subset", *, strict: bool = False) -> Iterator[Entry]:
    """With `strict`, a malformed row raises InputError instead of being set aside."""
    from release.screening.entries import screened  # it imports the recipe's package too

    selection = Selection(subset.fields, subset.drop, recipe.screening.redact, recipe.withholds_by_field)
    field = f"subsets[{recipe.subsets.index(subset) + 1}]"
    for source in subset.sources:
        if cause := source_fault(source, recipe.folder):
            raise InputError(cause, file=recipe.file, field=f"{field}.sources")
    tasks = recipe.folder / subset.tasks if subset.tasks else None
    if tasks and not is_task_tree(tasks):
        cause = f"{str(tasks)!r} is not a tree of TritonBench, robust-kbench or ParallelKernelBench"
        raise InputError(cause, file=recipe.file, field=f"{field}.tasks")
    parts = [
        part for each in subset.sources for part in parts_of(each, recipe.source_name(each), recipe.folder)
    ]
    settings = _Source(
        selection, subset.format, subset.name, subset.license, tasks, subset.from_subset, subset.revision
    )
    for entry in _read(parts, settings, strict):
        yield screened(entry, recipe.screening)
    for key, cause in selection.unmatched():
        raise InputError(cause, file=recipe.file, field=f"{field}.{key}")


def read_source(path: Path, *, strict: bool = False) -> Iterator[Entry]:
    """With `strict`, a malformed row raises InputError instead of being set aside."""
    yield from _read(parts_of(path, path.name or path.resolve().name), _Source(Selection({}, ())), strict)


def _read(parts: list[Part], source: _Source, strict: bool) -> Iterator[Entry]:
    def entries_of(chosen: list[Part]) -> Iterator[Entry]:
        for part in chosen:
            with part.naming_errors():
                if release := release_in(part.path):
                    yield from _read_release(release, source)
                else:
                    yield from with_tasks(_read_part(part, source, strict), part.path, source.tasks)

    trees = [part for part in parts if AMD_TREE.recognises(part.path, "")]
    records = [part for part in parts if part not in trees]
    entries = merged(entries_of(records), entries_of(trees)) if trees and records else entries_of(parts)
    for entry in entries:
        yield _set_aside(entry) if _lacks_kernel(entry) else entry


def _lacks_kernel(entry: Entry) -> bool:
    return entry.kind is Kind.KERNEL and entry.kernel_code is None and entry.status is not Status.REJECTED


def _set_aside(entry: Entry) -> Entry:
    rejected = without_kernel(entry)
    redactions = tuple(finding for finding in entry.findings if finding.code == "redacted")
    return changed(rejected, findings=rejected.findings + redactions)


def _read_release(release: Release, source: _Source) -> Iterator[Entry]:
    for subset in chosen_subsets(release, source.subset, source.from_subset):
        for entry in read_entries(release, subset):
            extra, redactions = source.selection.apply_to_extra(entry.extra)
            name = source.subset or entry.subset
            yield replace(
                entry,
                # A withheld row keeps its id, which must not then be the same in two subsets.
                id=entry.id if name == entry.subset else content_hash("moved", entry.id, name),
                subset=name,
                findings=(*entry.findings, *redactions),
                license=license_id(entry.license) if entry.license else source.license,
                source_revision=entry.source_revision or source.revision,
                extra=extra,
            )


def _read_part(part: Part, source: _Source, strict: bool) -> Iterator[Entry]:
    format = detect_format(part.path, source.selection.remapped, source.format)
    named_split = split_of(part.path) or DEFAULT_SPLIT
    first_fault: tuple[int, MalformedRow] | None = None
    any_usable = False
    for number, row in enumerate(read_rows(part.path), 1):
        row = source.selection.apply(row)
        redactions = source.selection.redact(row)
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
        stated = None if isinstance(row, BrokenRow) else own_revision(row, part.path)
        revision, license = part.revision or source.revision or stated, own_license(extra) or source.license
        split = own_split(extra) or named_split
        for entry in entries:
            yield changed(
                entry,
                subset=source.subset,
                split=split if entry.split == DEFAULT_SPLIT else entry.split,
                findings=entry.findings + redactions,
                license=license_id(entry.license) if entry.license else license,
                source=part.name,
                source_revision=revision,
                source_row=number,
                extra=extra_text,
            )
    if first_fault and not any_usable:
        number, first = first_fault
        cause = f"{first.cause}; no other row is usable"
        raise InputError(cause, file=part.path, row=number, field=first.field)


def _build(format: Format, fields: Fields | BrokenRow, selection: Selection) -> tuple[list[Entry], Fields]:
    if isinstance(fields, BrokenRow):
        raise MalformedRow(fields.field, fields.cause)
    row = Row(fields, selection.remapped)
    return list(format.build(row)), row.rest()
