"""A folder with one solution or task in each file, as rows. Paths and headers say which task it is."""

import functools
import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from release.model.errors import InputError
from release.sources.code.answers import defines_function, has_entry_point, holds_kernel
from release.sources.containers.base import Rows, Tree, file_text
from release.sources.folders import files_below
from release.sources.row import Fields
from release.validation.contract import Convention

_SUFFIXES = (".py", ".cu", ".hip")
_RESULTS, _SETTINGS = "eval_results.json", "config.yaml"  # of a run of KernelBench's scripts
_BESIDE = {"response": "_response.txt", "instruction": "_prompt.txt"}

_START = r"(?<![a-z0-9])"
_IN_PATH = {  # the first form that is found counts
    "level": (rf"{_START}(?:level[_-]?|l(?=\d+_p\d))(\d+)",),
    "problem_id": (rf"{_START}(?:(?:problem|task)[_-]?|(?<=\d_)p)(\d+)", r"/(\d{1,4})_", r"/(\d+)\.\w+\Z"),
    "sample": (rf"{_START}sample[_-]?(\d+)",),
}
_HEADER = re.compile(r"(?:\s*(?:#|//)[^\n]*)*")
_COMMENT, _FIGURE = r"^(?:#|//) *", r"\d[\d.,]*(?:e[+-]?\d+)?"
_IN_HEADER = {  # not "Target speedup: 2x", nor "Model: a ReLU"
    "speedup": rf"{_COMMENT}(?:.*agent name:.* |measured )?speed-?up *[:=] *({_FIGURE})x?(?!\S)",
    "task_name": r"^(?:#|//)!POPCORN +leaderboard +(\S+)",
    "model": rf"(?:agent name|{_COMMENT}model(?= *: *\S*[\d/-]\S* *$)) *: *(.+?)(?= +speed-?up| *$)",
}
_MODULE = re.compile(r"^class \w+\([\w.]*Module\)", re.M)
_REFERENCE_FILE = re.compile(r"ref|reference|original|baseline")
_PLACEHOLDERS = {
    "{level}": r"(?P<level>\d+)",
    "{number}": r"(?P<problem_id>\d+)",
    "{sample}": r"(?P<sample>\d+)",
    "{name}": r"(?P<task_name>[^/]+)",
    "{model}": r"(?P<model>[^/]+)",
    "*": r"[^/]*",
}


def path_pattern(pattern: str) -> re.Pattern[str]:
    """Compiles a recipe's `pattern`. Raises ValueError with the cause."""
    pieces = re.split(r"(\{[^{}]*\}|\*)", pattern)
    for piece in pieces[1::2]:
        if piece not in _PLACEHOLDERS:
            raise ValueError(f"{piece} is not known; use {', '.join(_PLACEHOLDERS)}")
        if piece != "*" and pieces.count(piece) > 1:
            raise ValueError(f"{piece} appears twice; write * for one of them")
    return re.compile("".join(_PLACEHOLDERS.get(piece) or re.escape(piece) for piece in pieces))


def solution_files(tasks: Path, pattern: str | None) -> Tree:
    """For a source whose tasks are elsewhere, so that even plain PyTorch in it is a solution."""

    def files(folder: Path) -> list[Path]:
        holds_tasks = folder.resolve() in tasks.resolve().parents
        found = (
            file
            for file in _code_files(folder)
            if not (holds_tasks and tasks.resolve() in file.resolve().parents)
        )
        if form:
            return [file for file in found if form.fullmatch(file.relative_to(folder).as_posix())]
        return [file for file in found if _may_solve(file, folder)]

    def read(folder: Path) -> Rows:
        results = functools.cache(_results)
        for file in files(folder):
            match = form and form.fullmatch(file.relative_to(folder).as_posix())
            yield _solution(file, folder, match.groupdict() if match else {}, results(file.parent, folder))

    def recognises(folder: Path) -> bool:
        """Not a folder of data files that has a script or two in it."""
        return bool(found := files(folder)) and (bool(form) or len(found) > len(_tables(folder)))

    form = path_pattern(pattern) if pattern else None
    return Tree("files of solutions", recognises, read)


def unread_files(folder: Path, read: set[str]) -> list[str]:
    """The files that are neither among those `read` nor give one of them its claims or its prompt."""
    used = read | {_stem(path) + suffix for path in read for suffix in _BESIDE.values()}
    homes = set(map(posixpath.dirname, read))
    used |= {posixpath.join(home, name) for home in homes for name in (_RESULTS, _SETTINGS)}
    return [path for path in files_below(folder) if path not in used]


def are_solutions(files: list[Path], root: Path) -> bool:
    """By most of them, since a solution can be plain PyTorch, and a task can have a kernel in it."""
    texts = (file_text(file, root) for file in files)
    return 2 * sum(holds_kernel(text) or "speedup" in _in_header(text) for text in texts) > len(files)


def is_no_task(code: str) -> bool:
    """Whether it is a solution even among tasks."""
    return has_entry_point(code, Convention.MODEL) or (holds_kernel(code) and "def get_inputs(" not in code)


def _by_content(folder: Path) -> Rows:
    by_folder: dict[Path, list[Path]] = {}
    for file in _code_files(folder):
        by_folder.setdefault(file.parent, []).append(file)
    for parent, files in by_folder.items():
        has_solutions, results = are_solutions(files, folder), _results(parent, folder)
        for file in files:
            row = _row(file, folder)
            if _may_solve(file, folder) if has_solutions else is_no_task(row["code"]):
                yield _solution(file, folder, {}, results)
            elif "def get_inputs(" in row["code"]:
                yield row | {"is_solution": False}


CODE_FILES = Tree("files of tasks or solutions", lambda folder: next(_by_content(folder), None), _by_content)


def _files(folder: Path) -> list[Path]:
    return [folder / path for path in files_below(folder)]


def _code_files(folder: Path) -> list[Path]:
    return [file for file in _files(folder) if file.suffix in _SUFFIXES]


def _tables(folder: Path) -> list[Path]:
    tables = {".json", ".jsonl", ".csv", ".parquet"}
    return [file for file in _files(folder) if file.name != _RESULTS and tables.intersection(file.suffixes)]


def _stem(path: str) -> str:
    return re.sub(r"(?<=\d)_kernel\Z", "", path.rpartition(".")[0])


def _row(file: Path, root: Path) -> Fields:
    path = file.relative_to(root).as_posix()
    name = _stem(f"{file.parent.name}/{file.name}" if file.stem.isdecimal() else file.name)
    row = {"code": file_text(file, root), "name": name, "path": path, "problem_id": None}
    return row | _numbers(f"{root.resolve().name}/{path}")  # the root's own name may be the level


def _numbers(path: str) -> Fields:
    """Of several levels or tasks in a path, the one nearest to the file."""
    found = {
        name: next(filter(None, (re.findall(form, path, re.I) for form in forms)), None)
        for name, forms in _IN_PATH.items()
    }
    return {name: int(numbers[-1]) for name, numbers in found.items() if numbers}


def _may_solve(file: Path, root: Path) -> bool:
    """Not a script, nor the reference that lies beside its solutions."""
    code = file_text(file, root)
    if file.suffix != ".py" or holds_kernel(code) or defines_function(code, "custom_kernel"):
        return True
    is_numbered = "problem_id" in _numbers(f"/{file.name}")  # an answer can be empty, or no code at all
    return is_numbered or bool(_MODULE.search(code) and not _REFERENCE_FILE.fullmatch(file.stem))


def _solution(
    file: Path, root: Path, named: dict[str, str], results: dict[tuple[Any, ...], Fields]
) -> Fields:
    row = _row(file, root)
    row |= _in_header(row["code"]) | {"is_solution": True}
    row |= {name: int(text) if name in _IN_PATH else text for name, text in named.items()}
    if file.suffix == ".hip":
        row["language"] = "hip"
    for name, suffix in _BESIDE.items():
        if (beside := file.with_name(_stem(file.name) + suffix)).exists():
            row[name] = file_text(beside, root)
    draw = row["problem_id"], row.get("sample", 0)
    result = results.get((row.get("level"), *draw)) or results.get((None, *draw))
    return (
        results.get((), {}) | row | ({"correct": result["correctness"], "result": result} if result else {})
    )


def _in_header(code: str) -> Fields:
    header = match[0] if (match := _HEADER.match(code)) else ""
    return {
        name: found[1] for name, form in _IN_HEADER.items() if (found := re.search(form, header, re.I | re.M))
    }


def _results(folder: Path, root: Path) -> dict[tuple[Any, ...], Fields]:
    """What a run claims, by level, problem and sample. Under () is what holds for the whole run."""
    results: dict[tuple[Any, ...], Fields] = {}
    settings = file_text(folder / _SETTINGS, root) if (folder / _SETTINGS).exists() else ""
    if model := re.search(r"^model_name: *['\"]?(?!null$)([^\s'\"]+)", settings, re.M):
        results[()] = {"model": model[1]}
    if (file := folder / _RESULTS).exists():
        try:
            results.update(_claims(json.loads(file_text(file, root)), ()))
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"cannot be read as a run's results: {error}", file=file) from None
    if len({_numbers(file.name).get("level") for file in folder.glob("*.py")} - {None}) > 1:
        # Results without a level could be about any of them.
        return {key: result for key, result in results.items() if key[:1] != (None,)}
    return results


def _claims(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[Any, ...], Fields]]:
    """KernelBench keys them by problem, and its forks by level, problem and sample."""
    if isinstance(value, dict) and "correctness" in value:
        level = int(keys[0]) if len(keys) == 3 else None
        problem = value.get("problem_id", keys[0 if level is None else 1] if keys else "")
        yield (level, int(problem), int(value.get("sample_id", keys[-1] if len(keys) > 1 else 0))), value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _claims(item, (*keys, key))
    elif isinstance(value, list):
        for item in value:
            yield from _claims(item, keys)
