"""What a dataset's module provides: its format and, where it has them, its folder layout and its pairing."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from release.model.entry import Entry, Finding, changed
from release.model.glossary import note
from release.sources.containers.base import Tree
from release.sources.folders import Part
from release.sources.row import Row
from release.validation.contract import Convention

Stream = tuple[Part, Iterator[Entry]]

_FOLDERS_ABOVE = 3  # as far as LLM_generated/<group>/<file> lies below its repository
_SAMPLE_ENTRIES = 50
_OF_ANY_FORMAT = ("model", "sample")


class GivenSource(NamedTuple):
    """One of the sources that `release init` was given."""

    path: Path
    parts: list[Part]
    read: Callable[[], Iterator[Entry]]


class Pairing(ABC):
    """Joins a dataset's kernels to the tasks that it ships apart from them."""

    recipe_key: ClassVar[str]  # where a subset names the other half: `tasks` or `sources`

    @classmethod
    @abstractmethod
    def join(cls, streams: list[Stream], tasks: Path | None) -> list[Stream]:
        """Takes the entries of a subset's parts, and its `tasks`. Other datasets' entries pass through."""

    @classmethod
    @abstractmethod
    def supplies(cls, holder: GivenSource, source: GivenSource) -> bool:
        """Whether `holder` has tasks that `source` lacks."""


class TaskTree(Pairing):
    """A benchmark's checkout, in which each entry's task is looked up.

    It is the subset's `tasks`, or else the checkout that the source lies in.
    """

    recipe_key = "tasks"
    title: ClassVar[str]
    conventions: ClassVar[tuple[Convention, ...]]

    @classmethod
    @abstractmethod
    def at(cls, folder: Path) -> Self | None:
        """Opens the folder, if it is such a checkout."""

    @abstractmethod
    def complete(self, entry: Entry) -> Entry | None:
        """The entry with its task, or None if this tree lacks that."""

    @classmethod
    def join(cls, streams: list[Stream], tasks: Path | None) -> list[Stream]:
        return [(part, each if part.release else cls._joined(part, each, tasks)) for part, each in streams]

    @classmethod
    def supplies(cls, holder: GivenSource, source: GivenSource) -> bool:
        if not (holder.path.is_dir() and (tree := cls.at(holder.path))):
            return False
        return any(map(tree.complete, filter(cls._wants, islice(source.read(), _SAMPLE_ENTRIES))))

    @classmethod
    def _wants(cls, entry: Entry) -> bool:
        return entry.convention in cls.conventions and entry.lacks_task

    @classmethod
    def _joined(cls, part: Part, entries: Iterator[Entry], tasks: Path | None) -> Iterator[Entry]:
        @functools.cache
        def nearest() -> TaskTree | None:
            home = part.path.resolve()
            folders = [tasks] if tasks else [home, *home.parents[:_FOLDERS_ABOVE]]
            return next(filter(None, map(cls.at, filter(Path.is_dir, folders))), None)

        with part.naming_errors():
            for entry in entries:
                if not (cls._wants(entry) and (tree := nearest())):
                    yield entry
                elif completed := tree.complete(entry):
                    yield paired(completed)
                else:
                    advice = "as `tasks`, name the revision that the row was made for"
                    lack = note("task_missing", f"The benchmark's tree lacks its task; {advice}.")
                    yield changed(entry, findings=(*paired(entry).findings, lack))


@dataclass(frozen=True, slots=True)
class Format:
    """How one dataset's rows become entries. Its line in datasets/__init__.py registers all of it."""

    name: str  # as a recipe spells it
    required: tuple[str, ...]  # a row with these fields is of this format; "a|b" asks for either
    optional: tuple[str, ...]
    build: Callable[[Row], Iterable[Entry]]  # one entry or more, or else MalformedRow
    tree: Tree | None = None
    pairing: type[Pairing] | None = None
    has_bare_tasks: bool = False  # `init` then suggests a task filter

    @property
    def fields(self) -> tuple[str, ...]:
        return (
            *(name for names in self.required for name in names.split("|")),
            *self.optional,
            *_OF_ANY_FORMAT,
        )

    def missing(self, row: Row) -> list[str]:
        choices = (names.split("|") for names in self.required)
        return [names[0] for names in choices if not any(map(row.has, names))]


def task_missing(where: str) -> tuple[Finding]:
    """The findings of an entry whose task is in a benchmark's checkout, which `where` describes."""
    return (note("task_missing", f"{where}; name that folder as `tasks` in the recipe's subset."),)


def paired(entry: Entry, **task: Any) -> Entry:
    """The entry with these fields of its task, and no longer marked as lacking one."""
    others = tuple(finding for finding in entry.findings if finding.code != "task_missing")
    return changed(entry, **task, findings=others)
