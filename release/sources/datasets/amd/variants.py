"""Merges AMD's records with the tree or archive that holds further variants of their tasks."""

import hashlib
import pickle
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from release.model.entry import Entry, Kind, changed
from release.model.glossary import note
from release.sources.datasets.amd.tree import AMD_TREE, holds_only_variants
from release.sources.datasets.base import GivenSource, Pairing, Stream, paired

_TASK_NAME = re.compile(r"(?<![A-Za-z\d])\d+_\w+")
_CLASS = re.compile(r"^class (\w+)", re.M)
_FROM_TASK = ("split", "level", "operators", "instruction", "reference_code", "functional_code", "source_id")


class VariantMerge(Pairing):
    """Streams the records, and then the variants that only the tree has, each under its record's task."""

    recipe_key = "sources"

    def __init__(self, tree: Iterable[Entry]) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 (the tree's entries wait here, until `_rest`)
        self._index = _Index()
        for entry in tree:
            self._index.add(entry)
            pickle.dump(entry, self._spool)
        self._tasks: dict[str, Entry] = {}
        self._inline: set[tuple[str, str]] = set()
        self._waiting: dict[str, list[Entry]] = {}  # records without a kernel, which the tree may supply

    @classmethod
    def join(cls, streams: list[Stream], tasks: Path | None) -> list[Stream]:
        trees = [(part, entries) for part, entries in streams if part.tree is AMD_TREE]
        if not 0 < len(trees) < len(streams):
            return streams
        merge = cls(entry for _, entries in trees for entry in entries)
        records = [(part, merge._records(each)) for part, each in streams if part.tree is not AMD_TREE]
        return [*records, (trees[0][0], merge._rest())]

    @classmethod
    def supplies(cls, holder: GivenSource, source: GivenSource) -> bool:
        if not all(holds_only_variants(part.path) for part in source.parts):
            return False
        index = _Index()
        for entry in source.read():
            index.add(entry)
        return any(index.task_of([entry]) for entry in holder.read())

    def _records(self, records: Iterable[Entry]) -> Iterator[Entry]:
        for _, group in groupby(records, key=lambda entry: (entry.source, entry.source_row)):
            row = list(group)
            if row[0].kind is not Kind.KERNEL or (name := self._index.task_of(row)) is None:
                yield from row
                continue
            self._tasks.setdefault(
                name, changed(row[0], kernel_code=None, files=(), messages=(), reasoning=None)
            )
            for entry in row:
                if places := self._index.variants[name].get(variant := _fingerprint(entry.kernel_code)):
                    self._inline.add((name, variant))
                    again = note("also_shipped", f"The same variant is {' and '.join(places)}.")
                    yield changed(entry, findings=(*entry.findings, again))
                elif entry.kernel_code:
                    yield entry
                else:
                    self._waiting.setdefault(name, []).append(entry)

    def _rest(self) -> Iterator[Entry]:
        with self._spool as spool:
            end = spool.tell()
            spool.seek(0)
            while spool.tell() < end:
                name = _task_name(entry := pickle.load(spool))
                if name not in self._tasks:
                    yield entry
                elif entry.kernel_code and (name, _fingerprint(entry.kernel_code)) not in self._inline:
                    waiting = self._waiting.get(name)
                    yield _under(waiting.pop(0) if waiting else self._tasks[name], entry)
        for entries in self._waiting.values():
            yield from entries


def _under(task: Entry, variant: Entry) -> Entry:
    """The variant with its record's task, but not its claims, which are about its own variants."""
    return paired(
        variant,
        **{field: getattr(task, field) or getattr(variant, field) for field in _FROM_TASK},
        entry_point=task.entry_point,
        baseline_code=task.baseline_code or variant.baseline_code,
        license=task.license or variant.license,
        extra=variant.extra or task.extra,
    )


class _Index:
    """The tree's tasks, and the ways to tell which of them a record is about."""

    def __init__(self) -> None:
        self.variants: dict[str, dict[str, list[str]]] = {}  # task, then fingerprint, to places
        self._holders: dict[str, set[str]] = defaultdict(set)  # the tasks with this module or kernel

    def add(self, entry: Entry) -> None:
        variants = self.variants.setdefault(name := _task_name(entry), {})
        if entry.kernel_code:
            variants.setdefault(_fingerprint(entry.kernel_code), []).append(f"{entry.name} in {entry.source}")
        for code in filter(None, (entry.reference_code, entry.kernel_code)):
            self._holders[_fingerprint(code)].add(name)

    def task_of(self, row: list[Entry]) -> str | None:
        return next((name for name in self._guesses(row) if name in self.variants), None)

    def _guesses(self, row: list[Entry]) -> Iterator[str]:
        """Task names, surest first: `<id>_<Class>` spelled out; unique code; the id with a class."""
        first = row[0]
        if not first.reference_code:
            return
        for found in _TASK_NAME.findall(f"{first.source_id} {first.name} {first.extra}"):
            yield from (found, found.removesuffix("_func"))
        for code in filter(None, (first.reference_code, *(entry.kernel_code for entry in row))):
            if len(holders := self._holders.get(_fingerprint(code), ())) == 1:
                yield from holders
        for number in re.findall(r"\d+", first.source_id or ""):
            yield from (f"{number}_{name}" for name in _CLASS.findall(first.reference_code))


def _task_name(entry: Entry) -> str:
    return entry.name.partition("/")[0]


def _fingerprint(code: str | None) -> str:
    return hashlib.sha256((code or "").replace("\r\n", "\n").strip().encode()).hexdigest()[:32]
