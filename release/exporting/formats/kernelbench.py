"""KernelBench's folders: a file for each task under its level, and the kernels as one run's samples."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from release.exporting.formats.base import Facts, Format, Request, without_module
from release.exporting.formats.kernelbench_code import sample_file, task_file
from release.exporting.tables import is_sealed, require_unchanged, seal, write_lines
from release.model.entry import Entry
from release.store.atomic import replacing_own_folder, starts_with
from release.store.manifest import EXPORTER, sha256_of

INDEX = "index.jsonl"
_LEVEL = re.compile(r"L([1-9][0-9]{0,2})")
_MODEL = re.compile(r"^class Model\b", re.M)
_LONGEST_NAME = 100


@dataclass(frozen=True, slots=True)
class Listed:
    """One file, and the entry that it was taken from."""

    file: str
    sha256: str
    entry: Facts


@dataclass(slots=True)
class _Problem:
    number: int
    kernels: set[str | None] = field(default_factory=set)


def _write(entries: Iterable[Entry], request: Request) -> int:
    with (request.draft / INDEX).open("xb") as index:
        files = write_lines(index, _write_files(entries, request))
        seal(index)
        return files


def _write_files(entries: Iterable[Entry], request: Request) -> Iterator[Listed]:
    """Writes each task and kernel. Numbers keep files apart, so names can be cut down to what is safe."""
    problems: dict[tuple[int, str], _Problem] = {}
    counts = Counter[int]()
    for entry in entries:
        level, files = int((entry.level or "")[1:]), {}
        if (problem := problems.get((level, entry.task_id))) is None:
            counts[level] += 1
            problem = problems[level, entry.task_id] = _Problem(counts[level])
            files[f"KernelBench/level{level}/{problem.number}_{_stem(entry.name)}.py"] = task_file(entry)
        if entry.kernel_id not in problem.kernels and (sample := sample_file(entry)):
            name = f"level_{level}_problem_{problem.number}_sample_{len(problem.kernels)}_kernel.py"
            files[f"runs/release/{name}"] = sample
            problem.kernels.add(entry.kernel_id)
        if not files:
            request.ledger.take_back(
                entry.status, "its task is there already, and it has no other `ModelNew`"
            )
        for name, code in files.items():
            path, content = request.draft / name, code.encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            yield Listed(name, hashlib.sha256(content).hexdigest(), Facts.of(entry))


def _stem(name: str) -> str:
    words = re.findall("[A-Za-z0-9]+", re.sub("^[0-9]+_", "", name))  # its old number would mislead
    return "_".join(words)[:_LONGEST_NAME] or "task"


def _refusal(entry: Entry) -> str | None:
    if reason := without_module(entry):
        return reason
    if entry.entry_point not in (None, "Model") or not _MODEL.search(entry.reference_code or ""):
        return "its reference's class is not named `Model`"
    return None if _LEVEL.fullmatch(entry.level or "") else "it has no numbered level"


def _draft(path: Path, overwrite: bool) -> AbstractContextManager[Path]:
    def may_replace(old: Path) -> bool:
        if starts_with(old / INDEX, f'{{"generator": "{EXPORTER}'.encode()):
            return overwrite or require_unchanged(old, _is_unchanged(old))
        # Another folder is never replaced: it may be a checkout of KernelBench.
        return old.is_dir() and all(each.is_dir() and not each.is_symlink() for each in old.rglob("*"))

    return replacing_own_folder(path, may_replace)


def _is_unchanged(folder: Path) -> bool:
    """Whether an export's folder holds only what was written, and none of an evaluation's results."""
    if not is_sealed(index := folder / INDEX):
        return False
    with index.open("rb") as lines:
        hashes = {row["file"]: row["sha256"] for row in map(json.loads, lines)}

    def is_listed(path: Path) -> bool:
        expected = hashes.get(path.relative_to(folder).as_posix()) if path.is_file() else None
        return expected is not None and expected == sha256_of(path)

    return all(
        not path.is_symlink() and (path.is_dir() or path == index or is_listed(path))
        for path in folder.rglob("*")
    )


KERNELBENCH = Format("kernelbench", (), ("best",), _refusal, _write, _draft)
