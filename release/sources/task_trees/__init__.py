"""Gives entries the tasks and tests that their benchmark keeps in a tree of its own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from release.entry import Entry
from release.sources.notes import note
from release.sources.task_trees.base import TaskTree
from release.sources.task_trees.parallel_kernelbench import ParallelKernelBench
from release.sources.task_trees.robust_kbench import RobustKbench
from release.sources.task_trees.tritonbench import TritonBench
from release.validation.contract import Convention

TREES: tuple[type[TaskTree], ...] = (TritonBench, RobustKbench, ParallelKernelBench)

_FOLDERS_ABOVE = 3  # as far as LLM_generated/<group>/<file> lies below its repository


def lacks_task(entry: Entry) -> bool:
    return any(finding.code == "task_missing" for finding in entry.findings)


def is_task_tree(folder: Path) -> bool:
    return folder.is_dir() and any(kind.at(folder) for kind in TREES)


def with_tasks(entries: Iterable[Entry], source: Path, tasks: Path | None = None) -> Iterator[Entry]:
    """From the tree `tasks`, or else from the one that the source lies in."""
    home = source.resolve()
    folders = [tasks] if tasks else [home, *home.parents[:_FOLDERS_ABOVE]]
    trees: dict[Convention | None, TaskTree | None] = {}
    for entry in entries:
        if lacks_task(entry) and entry.convention not in trees:
            kinds = [kind for kind in TREES if entry.convention in kind.conventions]
            found = (kind.at(folder) for folder in folders if folder.is_dir() for kind in kinds)
            trees[entry.convention] = next(filter(None, found), None)
        yield _completed(entry, tree) if lacks_task(entry) and (tree := trees[entry.convention]) else entry


def _completed(entry: Entry, tree: TaskTree) -> Entry:
    others = tuple(finding for finding in entry.findings if finding.code != "task_missing")
    if completed := tree.complete(entry):
        return replace(completed, findings=others)
    message = "The benchmark's tree lacks its task; as `tasks`, name the revision that the row was made for."
    return replace(entry, findings=(*others, note("task_missing", message)))
