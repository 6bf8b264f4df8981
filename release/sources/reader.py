"""Streams a source's rows through their format. Every row comes out, as its entries or set aside."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from release.model.entry import DEFAULT_SPLIT, REJECTED_SPLIT, Entry, Finding, Kind, changed
from release.model.errors import InputError
from release.model.hub import is_on_hub
from release.model.identity import content_hash
from release.model.licenses import license_id
from release.model.recipe import Recipe, Subset
from release.model.text import storable
from release.sources.code_files import solution_files
from release.sources.containers.base import BrokenRow, Tree
from release.sources.datasets import PAIRINGS, find_rows
from release.sources.datasets.base import Format, TaskTree
from release.sources.folders import Part, split_of
from release.sources.own_release import chosen_subsets, read_entries
from release.sources.parts import parts_of, source_fault
from release.sources.row import Fields, MalformedRow, Row
from release.sources.selection import Selection
from release.sources.stated import own_revision, stated_in
from release.sources.task_index import TaskIndex, wants_task
from release.sources.values import json_text
from release.store.versions import Release
from release.validation.contract import Severity, Status


class CountsFromZero(InputError):
    """Solutions number their tasks from 0, and the tasks themselves from 1."""


def read_subset(recipe: Recipe, subset: Subset, *, strict: bool = False) -> Iterator[Entry]:
    """Streams a subset's entries. With `strict`, a malformed row raises instead of being set aside."""
    selection = Selection(subset, recipe)
    field = f"subsets[{recipe.subsets.index(subset) + 1}]"
    named = [("sources", source) for source in subset.sources] + [("tasks", subset.tasks)]
    for key, source in named:
        if source and (cause := source_fault(source, recipe.folder)):
            raise InputError(cause, file=recipe.file, field=f"{field}.{key}")
    tasks = subset.tasks and (subset.tasks if is_on_hub(subset.tasks) else recipe.folder / subset.tasks)
    layout = layout_beside(tasks, subset.pattern)
    parts = [
        part
        for each in subset.sources
        for part in parts_of(each, recipe.source_name(each), recipe.folder, layout)
    ]
    yield from _read(parts, subset, selection, tasks, strict)
    for key, cause in selection.unmatched():
        raise InputError(cause, file=recipe.file, field=f"{field}.{key}")


def read_source(path: Path, *, strict: bool = False, tasks: Path | None = None) -> Iterator[Entry]:
    """Streams a lone source's entries. With `strict`, a malformed row raises instead of being set aside."""
    parts = parts_of(path, path.name or path.resolve().name, layout=layout_beside(tasks))
    subset = Subset(name="", path="", sources=())
    yield from _read(parts, subset, Selection(subset, None), tasks, strict)


def layout_beside(tasks: Path | None, pattern: str | None = None) -> Tree | None:
    """How to read a folder whose tasks are these. A benchmark with a pairing has its own layouts."""
    return solution_files(tasks, pattern) if tasks and not _has_pairing(tasks) else None


def _has_pairing(tasks: Path) -> bool:
    return tasks.is_dir() and any(issubclass(each, TaskTree) and each.at(tasks) for each in PAIRINGS)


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
    entries = (entry for _, each in streams for entry in each)
    yield from map(
        _requiring_kernel,
        _joined(entries, tasks, subset.count_from) if tasks and not _has_pairing(tasks) else entries,
    )


def _joined(entries: Iterator[Entry], tasks: Path, count_from: int | None) -> Iterator[Entry]:
    # Strictly, because a task that could not be read might be the one that makes a match ambiguous.
    if not (index := TaskIndex(read_source(tasks, strict=True), count_from)):
        raise InputError("is named as `tasks`, and holds no task with code", file=tasks)
    is_needed = False
    for entry in entries:
        is_needed |= wants_task(entry)
        if wants_task(entry) and index.counts_otherwise(entry):
            cause = (
                "names task 0, and the tasks count from 1; if all are one off, set count_from = 0 in a recipe"
            )
            raise CountsFromZero(cause, file=entry.source, row=entry.source_row)
        yield index.joined(entry) if wants_task(entry) else entry
    if not is_needed:
        *others, last = (each.title for each in PAIRINGS if issubclass(each, TaskTree))
        cause = f"is not a tree of {', '.join(others)} or {last}, and no other kernel lacks its task"
        raise InputError(cause, file=tasks)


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
    part, format = find_rows(part, selection.remapped, subset.format)
    named_split = subset.split or split_of(part.name, loosely=selection.is_current) or DEFAULT_SPLIT
    first_fault: InputError | None = None
    any_usable = False
    for number, row in enumerate(part.rows(), 1):
        row = selection.apply(row)
        redactions = selection.redact(row)
        try:
            entries, extra = _build(format, row, selection)
            any_usable = True
        except MalformedRow as fault:
            first_fault = first_fault or _placed(fault, part.path, part, row, number)
            if strict:
                raise first_fault from None
            place = _placed(fault, part.name, part, row, number)
            entries = [_rejected(Entry(name="malformed row", kind=Kind.KERNEL), "malformed_row", str(place))]
            extra = {"text": row.text} if isinstance(row, BrokenRow) else row
        extra_text = json_text(extra, sort_keys=selection.is_current) if extra else None
        stated = stated_in(extra, selection.remapped)
        commit = None if isinstance(row, BrokenRow) else own_revision(row, part.path)
        for entry in entries:
            yield changed(
                selection.with_entry_point(entry),
                subset=subset.name,
                split=(stated.split or named_split) if entry.split == DEFAULT_SPLIT else entry.split,
                findings=entry.findings + redactions,
                license=license_id(entry.license) if entry.license else stated.license or subset.license,
                model=entry.model or stated.model,
                sample=stated.sample if entry.sample is None else entry.sample,
                source=part.name,
                source_revision=part.revision or subset.revision or commit,
                source_row=number,
                extra=extra_text,
            )
    if first_fault and not any_usable:
        cause = f"{first_fault.cause}; no other row is usable"
        raise InputError(cause, file=first_fault.file, row=first_fault.row, field=first_fault.field)


def _placed(
    fault: MalformedRow, home: Path | str, part: Part, row: Fields | BrokenRow, number: int
) -> InputError:
    """A row that was made from a folder's file is known by that file, since no one can count such rows."""
    if part.tree and isinstance(row, dict) and isinstance(path := row.get("path"), str):
        file = home / path if isinstance(home, Path) else f"{home}/{path}"
        return InputError(fault.cause, file=file, field=fault.field)
    return InputError(fault.cause, file=home, row=number, field=fault.field)


def _build(format: Format, fields: Fields | BrokenRow, selection: Selection) -> tuple[list[Entry], Fields]:
    if isinstance(fields, BrokenRow):
        raise MalformedRow(fields.field, fields.cause)
    row = Row(fields, selection.remapped)
    return list(format.build(row)), row.rest()


def _rejected(entry: Entry, code: str, message: str, *others: Finding) -> Entry:
    findings = Finding(code, Severity.ERROR, storable(message)), *others
    return changed(entry, split=REJECTED_SPLIT, status=Status.REJECTED, findings=findings)
