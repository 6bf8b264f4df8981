"""AMD's folders of tasks, flat or one per task. Each task comes out as a record in AMD's shape."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from release.errors import InputError
from release.sources.containers.base import ROW_LIMIT, TOO_LONG, Container, Rows
from release.sources.row import Fields
from release.sources.text import open_text

_MODULES, _FUNCTIONALS = "pytorch_code_module", "pytorch_code_functional"
_TASK = re.compile(r"(\d+)_(.+)")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".cuh", ".inc", ".inl")


@dataclass(slots=True)
class _Task:
    module: Path | None = None
    functional: Path | None = None
    baseline: Path | None = None
    kernels: list[Path] = field(default_factory=list)


def _trees(folder: Path) -> list[Path]:
    return [folder] if _is_tree(folder) else list(filter(_is_tree, _listing(folder, "*")))


def _is_tree(folder: Path) -> bool:
    return (folder / _MODULES).is_dir() or (folder / _FUNCTIONALS).is_dir()


def _read(folder: Path) -> Rows:
    for tree in _trees(folder):
        if (archive := tree / "hip_opt.tar").exists() and not (tree / "hip_opt").is_dir():
            raise InputError("unpack this archive where it lies, to give hip_opt/", file=archive)
        for name, task in sorted(_tasks(tree).items()):
            yield _record(name, task, folder)


def _tasks(tree: Path) -> dict[str, _Task]:
    """Any of a task's files makes it a row, so that a kernel without its module is not passed over."""
    tasks: dict[str, _Task] = defaultdict(_Task)
    for file in _listing(tree / _MODULES, "py_*.py"):
        tasks[file.stem.removeprefix("py_")].module = file
    for file in _listing(tree / _FUNCTIONALS, "py_*.py"):
        tasks[file.stem.removeprefix("py_").removesuffix("_func")].functional = file
    for file in _listing(tree / "hip", "hip_*.hip"):
        name = file.stem.removeprefix("hip_")
        if name.endswith("_ref") and name not in tasks:
            tasks[name.removesuffix("_ref")].baseline = file
        else:
            tasks[name].kernels.append(file)
    for variants in _listing(tree / "hip_opt", "*"):
        for file in _listing(variants, "*.hip"):
            tasks[variants.name].kernels.append(file)
    return tasks


def _record(name: str, task: _Task, root: Path) -> Fields:
    def items(file: Path | None, **labels: str) -> list[Fields]:
        return [{"content": _content(file, root), **labels}] if file else []

    answers = [item for file in task.kernels for item in items(file, language="hip", name=file.stem)]
    for folder in dict.fromkeys(file.parent for file in task.kernels):
        for file in _listing(folder, "**/*"):
            if file.suffix in _HEADER_SUFFIXES:
                answers += items(file, language="hip", path=file.relative_to(folder).as_posix())
    parts = _TASK.fullmatch(name)
    return {
        "id": parts[1] if parts else None,
        "name": name,
        "entry_point": parts[2] if parts else None,
        "question_code": items(task.module, version="module") + items(task.baseline, language="hip"),
        "benchmark_code": items(task.functional, version="functional"),
        "answer_code": answers,
        "meta": {"task_type": "hip_to_hip" if task.baseline else "pytorch_to_hip"},
    }


def _listing(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


def _content(file: Path, root: Path) -> str:
    # What is read gets published, so a link in a downloaded tree must not reach the reader's own files.
    if not file.resolve().is_relative_to(root.resolve()):
        raise InputError("is a link to a file outside the source; replace it with a copy", file=file)
    with open_text(file) as stream:
        if len(content := stream.read(ROW_LIMIT + 1)) > ROW_LIMIT:
            raise InputError(TOO_LONG, file=file)
    return content


AMD_TREE = Container(
    f"a folder with {_MODULES}/ in it or in its subfolders",
    lambda path, head: path.is_dir() and bool(_trees(path)),
    _read,
)
