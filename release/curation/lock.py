"""The file that remembers each task's split from one version to the next."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from release.entry import REJECTED_SPLIT
from release.errors import InputError
from release.layout.built import version_folders
from release.recipe import Recipe
from release.sources.own_release import LOCK_FILE

LOCK_FORMAT = 1

_TASK_ID = re.compile(r"[0-9a-f]{32}")
_SPLIT_NAME = re.compile(r"\w+(\.\w+)*", re.ASCII)


def _is_split_name(name: object) -> bool:
    return isinstance(name, str) and bool(_SPLIT_NAME.fullmatch(name)) and name not in ("all", REJECTED_SPLIT)


def left_behind(recipe: Recipe, out: Path) -> Path | None:
    """The newest lock in a release, if the recipe assigns splits and has none of its own."""
    if not recipe.splits or (recipe.folder / LOCK_FILE).exists():
        return None
    locks = (folder / LOCK_FILE for folder in reversed(version_folders(out)))
    return next(filter(Path.exists, locks), None)


@dataclass(frozen=True, slots=True)
class SplitLock:
    splits: Mapping[str, str] = field(default_factory=dict)  # by task_id

    @classmethod
    def read(cls, folder: Path) -> "SplitLock":
        file = folder / LOCK_FILE
        if not os.path.lexists(file):
            return cls()
        try:
            table = json.loads(file.read_bytes())
            version, tasks = table["format"], table.get("tasks")
        except (ValueError, RecursionError, KeyError, TypeError):
            raise InputError("is not a lock file of splits; restore it", file=file) from None
        if version != LOCK_FORMAT:
            cause = f"this is format {version!r:.20}, and this kernel-release reads {LOCK_FORMAT}; upgrade it"
            raise InputError(cause, file=file, field="format")
        if not isinstance(tasks, dict):
            raise InputError("must give the split of each task_id", file=file, field="tasks")
        for task, split in tasks.items():
            if not (_TASK_ID.fullmatch(task) and _is_split_name(split)):
                cause = f"expected a task_id and a split, found {task!r:.40} and {split!r:.40}"
                raise InputError(cause, file=file, field="tasks")
        return cls(tasks)

    def write(self, folder: Path) -> None:
        """One task a line, in order, so that versions of the file compare and merge well."""
        text = (
            json.dumps({"format": LOCK_FORMAT, "tasks": dict(self.splits)}, indent=0, sort_keys=True) + "\n"
        )
        file, draft = folder / LOCK_FILE, folder / f".{LOCK_FILE}.{os.getpid()}"
        if file.exists() and file.read_bytes() == text.encode():
            return
        try:
            draft.write_text(text)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
