"""Merges AMD's records with the tree or archive that holds further variants of their tasks."""

import hashlib
import pickle
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import IO

from release.entry import Entry, Kind, changed
from release.sources.notes import note

_TASK_NAME = re.compile(r"(?<![A-Za-z\d])\d+_\w+")
_CLASS = re.compile(r"^class (\w+)", re.M)
_SHARED_FIELDS = (
    "split",
    "level",
    "operators",
    "instruction",
    "reference_code",
    "functional_code",
    "source_id",
)


def merged(records: Iterable[Entry], tree: Iterable[Entry]) -> Iterator[Entry]:
    """The records, then what only the tree has. The tree's entries wait on disk meanwhile."""
    with tempfile.TemporaryFile() as spool:
        index = _Index(_spooling(tree, spool))
        yield from _merge(records, index, _replaying(spool))


def _spooling(entries: Iterable[Entry], spool: IO[bytes]) -> Iterator[Entry]:
    for entry in entries:
        pickle.dump(entry, spool)
        yield entry


def _replaying(spool: IO[bytes]) -> Iterator[Entry]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)


def _merge(records: Iterable[Entry], index: "_Index", tree: Iterable[Entry]) -> Iterator[Entry]:
    tasks: dict[str, Entry] = {}
    inline: set[tuple[str, str]] = set()
    waiting: dict[str, list[Entry]] = {}  # records without a kernel, which the tree may supply
    for _, group in groupby(records, key=lambda entry: (entry.source, entry.source_row)):
        row = list(group)
        if row[0].kind is not Kind.KERNEL or (name := index.task_of(row)) is None:
            yield from row
            continue
        tasks.setdefault(name, changed(row[0], kernel_code=None, files=(), messages=(), reasoning=None))
        for entry in row:
            if places := index.variants[name].get(variant := _fingerprint(entry.kernel_code)):
                inline.add((name, variant))
                again = note("also_shipped", f"The same variant is {' and '.join(places)}.")
                yield changed(entry, findings=(*entry.findings, again))
            elif entry.kernel_code:
                yield entry
            else:
                waiting.setdefault(name, []).append(entry)
    for entry in tree:
        name = _task_name(entry)
        if name not in tasks:
            yield entry
        elif entry.kernel_code and (name, _fingerprint(entry.kernel_code)) not in inline:
            stand_ins = waiting.get(name)
            yield _under(stand_ins.pop(0) if stand_ins else tasks[name], entry)
    for entries in waiting.values():
        yield from entries


def shares_a_task(records: Iterable[Entry], tree: Iterable[Entry]) -> bool:
    index = _Index(tree)
    return any(index.task_of([entry]) for entry in records)


def _under(task: Entry, variant: Entry) -> Entry:
    """A record's claims are about its own variants, and are not passed on."""
    return changed(
        variant,
        **{field: getattr(task, field) or getattr(variant, field) for field in _SHARED_FIELDS},
        entry_point=task.entry_point,
        baseline_code=task.baseline_code or variant.baseline_code,
        license=task.license or variant.license,
        extra=variant.extra or task.extra,
        findings=tuple(finding for finding in variant.findings if finding.code != "task_missing"),
    )


class _Index:
    def __init__(self, tree: Iterable[Entry]) -> None:
        self.variants: dict[str, dict[str, list[str]]] = {}  # task, then fingerprint, to places
        self._holders: dict[str, set[str]] = defaultdict(set)  # the tasks with this module or kernel
        for entry in tree:
            variants = self.variants.setdefault(name := _task_name(entry), {})
            if entry.kernel_code:
                place = f"{entry.name} in {entry.source}"
                variants.setdefault(_fingerprint(entry.kernel_code), []).append(place)
            for code in filter(None, (entry.reference_code, entry.kernel_code)):
                self._holders[_fingerprint(code)].add(name)

    def task_of(self, row: list[Entry]) -> str | None:
        return next((name for name in self._guesses(row) if name in self.variants), None)

    def _guesses(self, row: list[Entry]) -> Iterator[str]:
        """From the surest: `<id>_<Class>` spelled out; code that one task alone has; the id with a class."""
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
