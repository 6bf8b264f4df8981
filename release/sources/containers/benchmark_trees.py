"""The repositories of benchmarks. Each comes out as rows in the format of its own tables."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from release.errors import InputError
from release.sources.containers.base import Container, Rows
from release.sources.containers.tree_files import content, inside, listing
from release.sources.row import Fields

_NUMBERED = re.compile(r"(\d+)_.+")
_LEVEL = re.compile(r"level_?(\d+)")


def kernelbench_levels(folder: Path) -> list[Path]:
    places = (folder.resolve(), *listing(folder, "level*"), *listing(folder, "KernelBench/level*"))
    return [place for place in places if _LEVEL.fullmatch(place.name) and any(place.glob("*.py"))]


def _read_kernelbench(folder: Path) -> Rows:
    for level in kernelbench_levels(folder):
        for number, file in numbered_files(level):
            yield {
                "code": content(file, folder),
                "level": level.name,
                "name": file.stem,
                "problem_id": number,
            }


def numbered_files(folder: Path) -> list[tuple[int | None, Path]]:
    files = (file for file in listing(folder, "*.py") if file.name != "__init__.py")
    found = [(int(match[1]) if (match := _NUMBERED.fullmatch(file.stem)) else None, file) for file in files]
    return sorted(found, key=lambda each: each[0] or 0)


def tritonbench_suites(folder: Path) -> list[Path]:
    pattern = "TritonBench_[GT]_v*"
    places = (folder.resolve(), *listing(folder, pattern), *listing(folder, f"data/{pattern}"))
    return [place for place in places if place.match(pattern) and any(place.glob("*.py"))]


def tritonbench_table(suite: Path, root: Path) -> dict[str, Fields]:
    """The rows that describe a suite's files, by file name."""
    from release.sources.containers import read_rows

    tables = (file for file in listing(suite.parent, f"{suite.name}.json*") if suite != root.resolve())
    rows = (row for table in tables for row in read_rows(inside(table, root)) if isinstance(row, dict))
    return {str(row.get("file")): row for row in rows}


def _read_tritonbench(folder: Path) -> Rows:
    for suite in tritonbench_suites(folder):
        table = tritonbench_table(suite, folder)
        for file in listing(suite, "*.py"):
            script = content(file, folder)
            code = {"output": re.split("#{146}", script)[0]} if suite.match("TritonBench_G*") else {}
            yield {**table.pop(file.name, {}), "file": file.name, "script": script, **code}
        yield from table.values()


def robust_kbench_tasks(folder: Path) -> Path | None:
    """The folder that the tasks' names start from."""
    patterns = ("func_*ward.py", "*/func_*ward.py", "level_*/task_*/func_*ward.py")
    places = (folder / "tasks", folder)
    return next((place for place in places if any(any(place.glob(each)) for each in patterns)), None)


def _read_robust_kbench(folder: Path) -> Rows:
    top = robust_kbench_tasks(folder) or folder
    for file in listing(top, "**/func_*ward.py"):
        task, direction = file.parent, file.stem.removeprefix("func_")
        name = task.relative_to(top).as_posix() if task != top else task.resolve().name
        row: Fields = {
            "task_name": name,
            "forward": direction == "forward",
            "task_code": content(file, folder),
        }
        if level := _LEVEL.fullmatch(task.resolve().parent.name):
            original = next((each for number, each in numbered_files(task) if number), None)
            title = original.stem if original else task.name
            row |= {"level": level[1], "name": f"L{level[1]}_{title}/{direction}"}
            if original:  # KernelBench's own file, by which decontamination knows the task
                row["module_code"] = content(original, folder)
        for key, other in (("config", f"config_{direction}.json"), ("Code", f"{direction}.cu")):
            if (task / other).exists():
                row[key] = content(task / other, folder)
        if direction == "forward" and (labels := task / "filter_results.json").exists():
            row["filter_results"] = _json(labels, folder)
        yield row


def _json(file: Path, root: Path) -> Any:
    try:
        return json.loads(content(file, root))
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not JSON: {error}", file=file) from None


def has_problems(folder: Path) -> bool:
    has_inputs = (folder / "utils/input_output_tensors.py").is_file()
    return has_inputs and ((folder / "data/problems.parquet").is_file() or any(folder.glob("reference/*.py")))


def problem_rows(folder: Path) -> Rows:
    """The table's rows, and then the reference files that it does not list."""
    from release.sources.containers import read_rows

    listed = set()
    if (table := folder / "data/problems.parquet").exists():
        for row in read_rows(inside(table, folder)):
            listed.add(str(row.get("stem")) if isinstance(row, dict) else None)
            yield row
    for number, file in numbered_files(folder / "reference"):
        if file.stem not in listed:
            yield {"problem_id": number, "stem": file.stem, "reference_code": content(file, folder)}


def _solution_runs(folder: Path) -> Iterator[Path]:
    home = folder.resolve()
    runs = [*listing(folder, "solutions/*"), *listing(folder, "solutions_*")]
    if home.name == "solutions":
        runs += listing(folder, "*")
    if home.parent.name == "solutions" or home.name.startswith("solutions_"):
        runs.append(home)
    return (run for run in runs if any(run.glob("[0-9]*.py")))


def _read_parallel_kernelbench(folder: Path) -> Rows:
    if has_problems(folder):
        yield from problem_rows(folder)
    for run in _solution_runs(folder):
        for _, file in numbered_files(run):
            yield {"stem": file.stem, "run_id": run.name, "solution": content(file, folder)}


BENCHMARK_TREES = (
    Container(
        "KernelBench's level folders",
        lambda path, head: path.is_dir() and bool(kernelbench_levels(path)),
        _read_kernelbench,
    ),
    Container(
        "TritonBench's tree",
        lambda path, head: path.is_dir() and bool(tritonbench_suites(path)),
        _read_tritonbench,
    ),
    Container(
        "robust-kbench's tree",
        lambda path, head: path.is_dir() and robust_kbench_tasks(path) is not None,
        _read_robust_kbench,
    ),
    Container(
        "ParallelKernelBench's tree or solutions",
        lambda path, head: path.is_dir() and (has_problems(path) or any(_solution_runs(path))),
        _read_parallel_kernelbench,
    ),
)
