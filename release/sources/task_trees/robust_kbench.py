"""robust-kbench's tasks, each with its configuration grid."""

from dataclasses import replace
from pathlib import Path
from typing import Self

from release.entry import Entry
from release.sources.containers.benchmark_trees import robust_kbench_tasks
from release.sources.containers.tree_files import checked_content, listing
from release.sources.task_trees.base import TaskTree
from release.validation.contract import Convention, SourceFile


class RobustKbench(TaskTree):
    conventions = (Convention.GRID, Convention.GRID_BACKWARD)

    def __init__(self, root: Path, top: Path) -> None:
        self._root = root
        home = top.resolve()
        prefix = f"{home.name}/" if any(top.glob("func_*ward.py")) else ""
        self._files = {
            prefix + file.relative_to(top).with_suffix("").as_posix(): file
            for file in listing(top, "**/func_*ward.py")
        }

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        return cls(folder, top) if (top := robust_kbench_tasks(folder)) else None

    def complete(self, entry: Entry) -> Entry | None:
        if (file := self._files.get((entry.source_id or "").removeprefix("tasks/"))) is None:
            return None
        config = file.with_name(f"config_{file.stem.removeprefix('func_')}.json")
        if not config.exists():
            return None
        return replace(
            entry,
            reference_code=entry.reference_code or checked_content(file, self._root),
            task_files=(SourceFile(config.name, checked_content(config, self._root)),),
        )
