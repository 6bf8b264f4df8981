"""TritonBench's files, each with its test."""

from dataclasses import replace
from pathlib import Path
from typing import Self

from release.entry import Entry
from release.sources.containers.benchmark_trees import tritonbench_suites, tritonbench_table
from release.sources.containers.tree_files import checked_content, listing
from release.sources.formats.tritonbench import TEST_LINE
from release.sources.task_trees.base import TaskTree
from release.validation.contract import Convention

_STATEMENTS = ("simp_instru", "comp_instru", "description")
_File = tuple[str, str]  # its name and its text


class TritonBench(TaskTree):
    conventions = (Convention.SCRIPT,)

    def __init__(self, root: Path) -> None:
        self._by_name: dict[tuple[str, bool], _File] = {}  # the suites share some names
        self._by_code: dict[str, _File] = {}
        self._by_statement: dict[str, _File] = {}
        for suite in tritonbench_suites(root):
            table = tritonbench_table(suite, root)
            for path in listing(suite, "*.py"):
                file = path.name, checked_content(path, root)
                self._by_name[path.name, suite.match("TritonBench_G*")] = file
                self._by_code[file[1].partition(TEST_LINE)[0].strip()] = file
                statements = (str(table.get(path.name, {}).get(key) or "").strip() for key in _STATEMENTS)
                self._by_statement |= dict.fromkeys(filter(None, statements), file)

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        return cls(folder) if tritonbench_suites(folder) else None

    def complete(self, entry: Entry) -> Entry | None:
        file = (
            self._by_code.get((entry.reference_code or "").strip())
            or self._by_name.get((entry.source_id or "", entry.kernel_code is not None))
            or self._asked_for(entry.instruction or "")
        )
        if file is None or TEST_LINE not in file[1]:
            return None
        name = entry.name if entry.source_id else file[0].removesuffix(".py")
        return replace(entry, name=name, source_id=entry.source_id or file[0], reference_code=file[1])

    def _asked_for(self, prompt: str) -> _File | None:
        """One statement may hold another, so the longest decides."""
        quoted = (statement for statement in self._by_statement if statement in prompt)
        return self._by_statement.get(max(quoted, key=len, default=""))
