"""The file that remembers each task's split from one version to the next."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from release.model.entry import RESERVED_SPLITS, SPLIT_NAME
from release.model.errors import InputError
from release.model.recipe import Recipe
from release.store.manifest import LOCK_FILE
from release.store.versions import version_folders, version_order
from release.validation.contract import replacing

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
    def read(cls, folder: Path) -> "SplitLock":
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
