"""KernelBench's folders: a file for each task under its level, and the kernels as one run's samples."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from release.exporting.formats.base import Facts, Format, Request, without_module
from release.exporting.tables import is_exported_table, write_lines
from release.model.entry import Entry
from release.store.atomic import replacing_own_folder
from release.store.manifest import sha256_of
from release.validation.contract import Convention

INDEX = "index.jsonl"
_LEVEL = re.compile(r"L([0-9]{1,3})")
_MODEL = re.compile(r"^class Model\b", re.M)
_MODEL_NEW = re.compile(r"^(?:class ModelNew\b|ModelNew *=)", re.M)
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
        return write_lines(index, _write_files(entries, request))


def _write_files(entries: Iterable[Entry], request: Request) -> Iterator[Listed]:
    """Writes each task and kernel. Numbers keep files apart, so names can be cut down to what is safe."""
    problems: dict[tuple[int, str], _Problem] = {}
    counts = Counter[int]()
    for entry in entries:
        level, files = int((entry.level or "")[1:]), {}
        if (problem := problems.get((level, entry.task_id))) is None:
            counts[level] += 1
            problem = problems[level, entry.task_id] = _Problem(counts[level])
            files[f"KernelBench/level{level}/{problem.number}_{_stem(entry.name)}.py"] = entry.reference_code
        if _is_sample(entry) and entry.kernel_id not in problem.kernels:
            name = f"level_{level}_problem_{problem.number}_sample_{len(problem.kernels)}_kernel.py"
            files[f"runs/release/{name}"] = entry.kernel_code
            problem.kernels.add(entry.kernel_id)
        if not files:
            request.ledger.take_back(
                entry.status, "its task is there already, and it has no other `ModelNew`"
            )
        for name, code in files.items():
            path, content = request.draft / name, (code or "").encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            yield Listed(name, hashlib.sha256(content).hexdigest(), Facts.of(entry))


def _stem(name: str) -> str:
    words = re.findall("[A-Za-z0-9]+", re.sub("^[0-9]+_", "", name))  # its old number would mislead
    return "_".join(words)[:_LONGEST_NAME] or "task"


def _is_sample(entry: Entry) -> bool:
    is_one_file = entry.convention is Convention.MODEL and not entry.files
    return is_one_file and _MODEL_NEW.search(entry.kernel_code or "") is not None


def _refusal(entry: Entry) -> str | None:
    if reason := without_module(entry):
        return reason
    if entry.entry_point not in (None, "Model") or not _MODEL.search(entry.reference_code or ""):
        return "its reference's class is not named `Model`"
    return None if _LEVEL.fullmatch(entry.level or "") else "it has no numbered level"


def _is_ours(folder: Path) -> bool:
    """Whether the folder holds only an unchanged export, and none of an evaluation's results."""
    if not folder.is_dir():
        return False
    hashes = {}
    if is_exported_table(index := folder / INDEX):
        try:
            with index.open("rb") as lines:
                hashes = {row["file"]: row["sha256"] for row in map(json.loads, lines)}
        except (ValueError, KeyError, TypeError):
            return False

    def is_listed(path: Path) -> bool:
        expected = hashes.get(path.relative_to(folder).as_posix()) if path.is_file() else None
        return expected is not None and expected == sha256_of(path)

    return all(
        not path.is_symlink() and (path.is_dir() or (hashes and path == index) or is_listed(path))
        for path in folder.rglob("*")
    )


KERNELBENCH = Format(
    "kernelbench", (), ("best",), _refusal, _write, lambda path: replacing_own_folder(path, _is_ours)
)
