"""Gives each cluster of similar tasks one split. splits.lock keeps it from one version to the next."""

import json
import os
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from release.building.curation.fingerprints import RowFingerprint, TaskFingerprint
from release.building.curation.lineage import Parent
from release.building.curation.tokens import SketchIndex
from release.model.entry import DEFAULT_SPLIT, RESERVED_SPLITS, SPLIT_NAME
from release.model.errors import InputError
from release.model.identity import content_hash
from release.model.recipe import Recipe
from release.store.manifest import LOCK_FILE
from release.store.versions import version_folders, version_order
from release.validation.contract import replacing

Parents = Mapping[str, Sequence[Parent]]  # by task_id

LOCK_FORMAT = 1
_TASK_ID = re.compile(r"[0-9a-f]{32}")


def _is_split_name(name: object) -> bool:
    return isinstance(name, str) and bool(SPLIT_NAME.fullmatch(name)) and name not in RESERVED_SPLITS


def unmerged_lock(recipe: Recipe, out: Path) -> Path | None:
    """The output's last splits.lock up to this version, if the recipe's own lacks or moves a task of it."""
    order = version_order(recipe.version)
    earlier = (folder for folder in reversed(version_folders(out)) if version_order(folder.name) <= order)
    last = next((folder for folder in earlier if (folder / LOCK_FILE).exists()), None)
    if not (recipe.splits and last):
        return None
    own = SplitLock.read(recipe.folder)
    with suppress(InputError):  # this build does not need it, and `verify` reports the damage
        if not SplitLock.read(last).splits.items() <= own.splits.items():
            return last / LOCK_FILE
    return None


def _unambiguous(pairs: list[tuple[str, Any]], file: Path) -> dict[str, Any]:
    """Builds a JSON object, and refuses a task with two splits, which a merge of two locks can leave."""
    table = dict(pairs)
    for key, value in pairs:
        if value != table[key] and _TASK_ID.fullmatch(key):
            raise InputError(f"task {key} is listed with two splits; keep one", file=file, field="tasks")
    return table


@dataclass(frozen=True, slots=True)
class SplitLock:
    splits: Mapping[str, str] = field(default_factory=dict)  # by task_id

    @classmethod
    def read(cls, folder: Path) -> Self:
        file = folder / LOCK_FILE
        if not os.path.lexists(file):
            return cls()
        try:
            table = json.loads(file.read_bytes(), object_pairs_hook=lambda pairs: _unambiguous(pairs, file))
            version, tasks = table["format"], table.get("tasks")
        except (ValueError, RecursionError, KeyError, TypeError):
            version = tasks = None
        if type(version) is not int or version < LOCK_FORMAT:
            raise InputError("is not a lock file of splits; restore it", file=file)
        if version > LOCK_FORMAT:
            cause = f"this is format {version}, and this kernel-release reads {LOCK_FORMAT}; upgrade it"
            raise InputError(cause, file=file, field="format")
        if not isinstance(tasks, dict):
            raise InputError("must give the split of each task_id", file=file, field="tasks")
        for task, split in tasks.items():
            if not (_TASK_ID.fullmatch(task) and _is_split_name(split)):
                cause = f"expected a task_id and a split, found {task!r:.40} and {split!r:.40}"
                raise InputError(cause, file=file, field="tasks")
        return cls(tasks)

    def write(self, folder: Path) -> None:
        """Writes one task a line, in order, so that versions of the file compare and merge well."""
        table = {"format": LOCK_FORMAT, "tasks": dict(self.splits)}
        text = json.dumps(table, indent=0, sort_keys=True).encode() + b"\n"
        file = (folder / LOCK_FILE).resolve()  # versions may share one lock through links
        if not file.exists() or file.read_bytes() != text:
            with replacing(file) as draft:
                draft.write(text)


@dataclass(frozen=True, slots=True)
class Assignment:
    cluster_id: str | None  # None for a task that is set aside
    splits: tuple[str, ...]  # its own, or those that it would bridge


class _Groups:
    """Union-find. A group goes by its lowest member."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}

    def root(self, member: str) -> str:
        while (parent := self._parents.get(member, member)) != member:
            self._parents[member] = member = self._parents.get(parent, parent)
        return member

    def join(self, one: str, other: str) -> None:
        low, high = sorted((self.root(one), self.root(other)))
        self._parents[high] = low


class _Families:
    """Tasks that compute the same, or share a parent or a kernel, are one family, placed as a whole."""

    def __init__(
        self,
        rows: Iterable[RowFingerprint],
        tasks: Mapping[str, TaskFingerprint],
        threshold: float,
        parents: Parents,
    ) -> None:
        groups, holders = _Groups(), dict[str | bytes, str]()
        present = set()
        for row in rows:
            present.add(row.task_id)
            keys: tuple[str | bytes | None, ...] = tasks[row.task_id].digest, row.kernel_id, row.renamed
            keys += tuple(f"parent {each.number or each.text}" for each in parents.get(row.task_id, ()))
            for key in filter(None, keys):
                groups.join(holders.setdefault(key, row.task_id), row.task_id)
        self.members: dict[str, list[str]] = defaultdict(list)
        self._prints: dict[str, dict[bytes, TaskFingerprint]] = defaultdict(dict)
        self._index: SketchIndex[str] = SketchIndex(threshold)
        for task in sorted(present):
            self.members[family := groups.root(task)].append(task)
            if tasks[task].digest not in self._prints[family]:
                self._prints[family][tasks[task].digest] = tasks[task]
                self._index.add(tasks[task].sketch, family)

    def neighbours(self, family: str) -> list[str]:
        prints = self._prints[family].values()
        return sorted({other for each in prints for _, other in self._index.similar(each.sketch)})


class _SplitAssigner:
    def __init__(self, families: _Families, lock: SplitLock) -> None:
        self._families, self._clusters = families, _Groups()
        self._splits = dict(lock.splits)
        self._aside: dict[str, tuple[str, ...]] = {}
        # The splits that each family is in, with one task of each.
        self.splits_of = {
            family: {self._splits[task]: task for task in members if task in self._splits}
            for family, members in families.members.items()
        }

    def place(self, family: str, otherwise: str) -> list[str]:
        """Puts new tasks in their neighbours' split, or else `otherwise`. Returns the families to do next."""
        neighbours, own = self._families.neighbours(family), self.splits_of[family]
        near = [side for other in neighbours for side in self.splits_of[other].items()]
        splits = sorted({split for split, _ in near}) or [otherwise]
        for task in self._families.members[family]:
            if task not in self._splits and len(splits) > 1:
                self._aside[task] = tuple(splits)
            else:
                split = self._splits.setdefault(task, splits[0])
                self._clusters.join(task, own.setdefault(split, task))
        for split, task in near:
            if split in own:
                self._clusters.join(task, own[split])
        return neighbours if own else []

    def of(self, task: str) -> Assignment:
        if task in self._aside:
            return Assignment(None, self._aside[task])
        return Assignment(self._clusters.root(task), (self._splits[task],))


def assign_splits(
    rows: Sequence[RowFingerprint],
    tasks: Mapping[str, TaskFingerprint],
    shares: Mapping[str, float],
    lock: SplitLock,
    threshold: float,
    parents: Parents,
) -> dict[str, Assignment]:
    """Each task's split, by task_id: the lock's, else its source's or a similar task's, else by hash."""
    families, by_task = _Families(rows, tasks, threshold, parents), _asked_by_sources(rows)
    assigner = _SplitAssigner(families, lock)
    asked = {
        family: min(splits)
        for family, members in families.members.items()
        if (splits := [by_task[task] for task in members if task in by_task])
    }
    queue, visited = deque([*filter(assigner.splits_of.get, families.members), *asked]), set()
    unvisited = (family for family in families.members if family not in visited)
    while family := queue.popleft() if queue else next(unvisited, None):
        if family not in visited:
            visited.add(family)
            followers = assigner.place(family, asked.get(family) or _split_by_hash(family, shares))
            queue.extend(other for other in followers if other not in visited)
    return {task: assigner.of(task) for members in families.members.values() for task in members}


def shared_kernels(rows: Iterable[RowFingerprint], places: Mapping[str, Assignment]) -> dict[str, str]:
    """Picks one split for each kernel that tasks in several splits share, as locked tasks cannot move."""
    first, several = dict[str, str](), dict[str, set[str]]()
    for row in rows:
        split, *others = places[row.task_id].splits
        stays = not others and row.split in (DEFAULT_SPLIT, split)
        if row.kernel_id and stays and first.setdefault(row.kernel_id, split) != split:
            several.setdefault(row.kernel_id, {first[row.kernel_id]}).add(split)
    return {kernel: min(splits - {DEFAULT_SPLIT}) for kernel, splits in several.items()}


def _asked_by_sources(rows: Iterable[RowFingerprint]) -> dict[str, str]:
    asked = {(row.split, row.task_id) for row in rows if row.split != DEFAULT_SPLIT}
    return {task: split for split, task in sorted(asked, reverse=True)}


def _split_by_hash(family: str, shares: Mapping[str, float]) -> str:
    lot = int(content_hash("split", family), 16) / 2**128
    for split, share in sorted(shares.items()):
        if (lot := lot - share) < 0:
            return split
    return DEFAULT_SPLIT
