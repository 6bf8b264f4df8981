"""Streams a source's rows through their format. Every row comes out, as its entries or set aside."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from release.model.entry import DEFAULT_SPLIT, REJECTED_SPLIT, Entry, Finding, Kind, changed
from release.model.errors import InputError
from release.model.identity import content_hash
from release.model.licenses import joint_id, license_id
from release.model.recipe import Recipe, Subset
from release.model.text import storable
from release.sources.containers.base import BrokenRow
from release.sources.datasets import PAIRINGS, detect_format
from release.sources.datasets.base import Format, TaskTree
from release.sources.folders import HELD_OUT, Part, split_of
from release.sources.own_release import chosen_subsets, read_entries
from release.sources.parts import parts_of, source_fault
from release.sources.row import Fields, MalformedRow, Row, find_key, nested_fields
from release.sources.selection import Selection
from release.sources.values import json_text
from release.store.versions import Release
from release.validation.contract import Severity, Status

_LICENSE_FIELDS = ("license", "licenses", "licence")
_LABEL_GROUPS = ("extra_info", "metadata")  # verl's and a chat's
_COMMIT = re.compile("[0-9a-f]{7,64}")


def read_subset(recipe: Recipe, subset: Subset, *, strict: bool = False) -> Iterator[Entry]:
    """Streams a subset's entries. With `strict`, a malformed row raises instead of being set aside."""
    selection = Selection(subset, recipe)
    field = f"subsets[{recipe.subsets.index(subset) + 1}]"
    for source in subset.sources:
        if cause := source_fault(source, recipe.folder):
            raise InputError(cause, file=recipe.file, field=f"{field}.sources")
    tasks = recipe.folder / subset.tasks if subset.tasks else None
    trees = [pairing for pairing in PAIRINGS if issubclass(pairing, TaskTree)]
    if tasks and not (tasks.is_dir() and any(tree.at(tasks) for tree in trees)):
        *others, last = (tree.title for tree in trees)
        cause = f"{str(tasks)!r} is not a tree of {', '.join(others)} or {last}"
        raise InputError(cause, file=recipe.file, field=f"{field}.tasks")
    parts = [
        part for each in subset.sources for part in parts_of(each, recipe.source_name(each), recipe.folder)
    ]
    yield from _read(parts, subset, selection, tasks, strict)
    for key, cause in selection.unmatched():
        raise InputError(cause, file=recipe.file, field=f"{field}.{key}")


def read_source(path: Path, *, strict: bool = False) -> Iterator[Entry]:
    """Streams a lone source's entries. With `strict`, a malformed row raises instead of being set aside."""
    parts, subset = parts_of(path, path.name or path.resolve().name), Subset(name="", path="", sources=())
    yield from _read(parts, subset, Selection(subset, None), None, strict)


def _read(
    parts: list[Part], subset: Subset, selection: Selection, tasks: Path | None, strict: bool
) -> Iterator[Entry]:
    def entries_of(part: Part) -> Iterator[Entry]:
        with part.naming_errors():
            if part.release:
                yield from _read_release(part.release, subset, selection)
            else:
                yield from _read_part(part, subset, selection, strict)

    streams = [(part, entries_of(part)) for part in parts]
    for pairing in PAIRINGS:
        streams = pairing.join(streams, tasks)
    for _, entries in streams:
        yield from map(_requiring_kernel, entries)


def _requiring_kernel(entry: Entry) -> Entry:
    """Rejects a kernel's entry that has no code even after pairing."""
    if entry.kind is not Kind.KERNEL or entry.kernel_code is not None or entry.status is Status.REJECTED:
        return entry
    redactions = (finding for finding in entry.findings if finding.code == "redacted")
    return _rejected(entry, "no_kernel", "The row's kernel is null, empty or the text None.", *redactions)


def _read_release(release: Release, subset: Subset, selection: Selection) -> Iterator[Entry]:
    for files in chosen_subsets(release, subset.name, subset.from_subset):
        for entry in read_entries(release, files):
            extra, redactions = selection.apply_to_extra(entry.extra)
            name = subset.name or entry.subset
            yield replace(
                entry,
                # A withheld row keeps its id, which must not then be the same in two subsets.
                id=entry.id if name == entry.subset else content_hash("moved", entry.id, name),
                subset=name,
                findings=(*entry.findings, *redactions),
                license=license_id(entry.license) if entry.license else subset.license,
                source_revision=entry.source_revision or subset.revision,
                extra=extra,
            )


def _read_part(part: Part, subset: Subset, selection: Selection, strict: bool) -> Iterator[Entry]:
    format = detect_format(part, selection.remapped, subset.format)
    named_split = split_of(part.path) or DEFAULT_SPLIT
    first_fault: tuple[int, MalformedRow] | None = None
    any_usable = False
    for number, row in enumerate(part.rows(), 1):
        row = selection.apply(row)
        redactions = selection.redact(row)
        try:
            entries, extra = _build(format, row, selection)
            any_usable = True
        except MalformedRow as fault:
            if strict:
                raise InputError(fault.cause, file=part.path, row=number, field=fault.field) from None
            first_fault = first_fault or (number, fault)
            place = InputError(fault.cause, file=part.name, row=number, field=fault.field)
            entries = [_rejected(Entry(name="malformed row", kind=Kind.KERNEL), "malformed_row", str(place))]
            extra = {"text": row.text} if isinstance(row, BrokenRow) else row
        extra_text = json_text(extra) if extra else None
        stated = None if isinstance(row, BrokenRow) else _own_revision(row, part.path)
        revision, license = part.revision or subset.revision or stated, _own_license(extra) or subset.license
        split = _own_split(extra) or named_split
        for entry in entries:
            yield changed(
                entry,
                subset=subset.name,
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


def _rejected(entry: Entry, code: str, message: str, *others: Finding) -> Entry:
    findings = Finding(code, Severity.ERROR, storable(message)), *others
    return changed(entry, split=REJECTED_SPLIT, status=Status.REJECTED, findings=findings)


def _own_license(unmapped: Fields) -> str | None:
    """The licence in a row's unmapped fields. Overlooked, it would pass for the recipe's."""
    for name in _LICENSE_FIELDS if unmapped else ():
        if stated := _field(unmapped, name):
            values = stated if isinstance(stated, list) else [stated]
            if names := [value for value in values if isinstance(value, str) and value.strip()]:
                return joint_id(names)
    return None


def _own_split(unmapped: Fields) -> str | None:
    """The held-out split in a row's unmapped fields. Overlooked, the row would be trained on."""
    if not unmapped:
        return None
    groups = (nested_fields(_field(unmapped, name)) for name in _LABEL_GROUPS)
    values = (_field(fields, "split") for fields in (unmapped, *groups))
    names = (value.strip().lower() for value in values if isinstance(value, str))
    return next((name for name in names if name in HELD_OUT), None)


def _own_revision(row: Fields, source: Path) -> str | None:
    """The commit that a row names, as KernelBook's do and those made from a library's checkout."""
    commit = row.get("sha") if "repo_name" in row else None
    if commit is None and "revision" in row and source.is_dir():
        commit = row["revision"]
    return commit if isinstance(commit, str) and _COMMIT.fullmatch(commit) else None


def _field(fields: Fields, name: str) -> Any:
    return None if (key := find_key(fields, name)) is None else fields[key]
