"""AMD's folders of tasks, flat or one per task. Each task comes out as a record in AMD's shape."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from release.model.errors import InputError
from release.sources.containers.base import Rows, Tree, file_text, find_files, inside
from release.sources.containers.unpacking import is_tar, unpacked
from release.sources.row import Fields

_MODULES, _FUNCTIONALS = "pytorch_code_module", "pytorch_code_functional"
_TASK = re.compile(r"(\d+)_(.+)")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".cuh", ".inc", ".inl")


@dataclass(slots=True)
class _Task:
    module: Path | None = None
    functional: Path | None = None
    baseline: Path | None = None
    kernels: list[Path] = field(default_factory=list)


def holds_only_variants(folder: Path) -> bool:
    """Whether it is laid out like hip_opt: `<id>_<Class>/*.hip`."""
    return any(_TASK.fullmatch(file.parent.name) for file in folder.glob("[0-9]*/*.hip"))


def _trees(folder: Path) -> list[Path]:
    if _is_tree(folder) or holds_only_variants(folder):
        return [folder]
    trees = list(filter(_is_tree, find_files(folder, "*")))
    return trees if any((tree / "hip").is_dir() for tree in trees) else []


def _is_tree(folder: Path) -> bool:
    return (folder / _MODULES).is_dir() or (folder / _FUNCTIONALS).is_dir()


def _read(folder: Path) -> Rows:
    for tree in _trees(folder):
        variants, variants_root = _variants_folder(tree, folder)
        for name, task in sorted(_tasks(tree, variants).items()):
            yield _record(name, task, (variants_root, folder))


def _variants_folder(tree: Path, root: Path) -> tuple[Path, Path]:
    """hip_opt, and the folder that its files must stay inside."""
    archives = find_files(tree, "hip_opt.tar*")
    if (tree / "hip_opt").is_dir() or not archives:
        return tree / "hip_opt" if _is_tree(tree) else tree, root
    if not is_tar(inside(archives[0], root)):
        raise InputError(
            "is not a tar archive; if it is a Git LFS pointer, run `git lfs pull`", file=archives[0]
        )
    top = unpacked(archives[0])
    for folder in (top, *find_files(top, "**/hip_opt")):
        if holds_only_variants(folder):
            return folder, top
    raise InputError("holds no hip_opt/<id>_<Class>/*.hip", file=archives[0])


def _tasks(tree: Path, hip_opt: Path) -> dict[str, _Task]:
    """Groups files by task. Any file makes a row, so a kernel without its module is not passed over."""
    tasks: dict[str, _Task] = defaultdict(_Task)
    for file in find_files(tree / _MODULES, "py_*.py"):
        tasks[file.stem.removeprefix("py_")].module = file
    for file in find_files(tree / _FUNCTIONALS, "py_*.py"):
        tasks[file.stem.removeprefix("py_").removesuffix("_func")].functional = file
    for file in find_files(tree / "hip", "hip_*.hip"):
        name = file.stem.removeprefix("hip_")
        if name.endswith("_ref") and name not in tasks:
            tasks[name.removesuffix("_ref")].baseline = file
        else:
            tasks[name].kernels.append(file)
    for variants in find_files(hip_opt, "*"):
        for file in find_files(variants, "*.hip"):
            tasks[variants.name].kernels.append(file)
    return tasks


def _record(name: str, task: _Task, roots: tuple[Path, Path]) -> Fields:
    def items(file: Path | None, **labels: str) -> list[Fields]:
        if file is None:
            return []
        return [{"content": file_text(file, next(filter(file.is_relative_to, roots))), **labels}]

    answers = [item for file in task.kernels for item in items(file, language="hip", name=file.stem)]
    for folder in dict.fromkeys(file.parent for file in task.kernels):
        for file in find_files(folder, "**/*"):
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
        "task_elsewhere": bool(task.kernels) and not task.module,
        "meta": {"task_type": "hip_to_hip" if task.baseline else "pytorch_to_hip"},
    }


AMD_TREE = Tree(
    f"a folder with {_MODULES}/ in it or in its subfolders, or AMD's hip_opt",
    _trees,
    _read,
)
