"""KernelBench: its tasks, tasks paired with a `ModelNew` as in CUDA-L1, and solutions that name theirs."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from release.model.entry import Entry, Kind
from release.model.glossary import note
from release.sources import values
from release.sources.code.answers import called_as, detect_convention, holds_kernel, parse_answer, take_kernel
from release.sources.code_files import are_solutions, is_no_task
from release.sources.containers.base import LEVEL_FOLDER, Rows, Tree, file_text, find_files, numbered_files
from release.sources.datasets.base import Format
from release.sources.datasets.conversation import leading_operators, naming
from release.sources.row import Row
from release.store.manifest import ADAPTER_MARK
from release.validation.contract import Convention, Language, digest
from release.validation.languages import detect_language

_RESPONSES = ("response", "completion", "generation", "model_output")
_SOLUTIONS = ("custom_code", "kernel", "solution", *_RESPONSES)


def _build_task(row: Row) -> Iterator[Entry]:
    is_solution = row.take("is_solution", values.flag)  # a folder's other files tell
    if is_solution or (is_solution is None and holds_kernel(row.take("code", values.code, keep=True) or "")):
        yield from _build_solution(row)
        return
    code, level = row.require("code", values.code), row.take("level", values.level)
    number = row.take("problem_id", values.task_number)
    yield Entry(
        **naming(row.take("name", values.label), code),
        kind=Kind.TASK,
        level=level,
        convention=Convention.MODEL,
        reference_code=code,
        source_id=number and "_".join(filter(None, (level, number))),
    )


def _build_solution(row: Row) -> Iterator[Entry]:
    answer = take_kernel(row, next(filter(row.has, ("code", *_SOLUTIONS)), "code"))
    kernel, level = answer.code, row.take("level", values.level) or row.take("level_id", values.level)
    number = row.take("problem_id", values.task_number) or row.take("task_id", values.task_number)
    task = "_".join(filter(None, (level, number))) if number else row.take("task_name", values.label)
    names = (row.take(name, values.label) for name in ("name", "task_name", "problem_name"))
    convention = detect_convention(kernel) if kernel else Convention.MODEL
    dialect = row.take("language", lambda value: Language.HIP if value == "hip" else None)
    response = row.take("response", values.text, keep=True) if row.has("code") else None
    yield Entry(
        name=next(filter(None, names), task or digest(kernel)[:8]),
        kind=Kind.KERNEL,
        level=level,
        findings=(
            note(
                "task_missing",
                "It only names its task; give the tasks as `--tasks`, or `tasks` in the recipe.",
            ),
        ),
        language=detect_language(kernel, convention, dialect) if kernel else None,
        convention=called_as(kernel) if kernel else convention,
        instruction=row.take("instruction", values.text),
        kernel_code=kernel,
        reasoning=parse_answer(response).reasoning if response else answer.reasoning,
        claimed_speedup=row.take("speedup", values.speedup) or row.take("torch_speedup", values.speedup),
        claimed_correct=row.take("correct", values.flag),
        source_id=task,
    )


def _holds_tasks(folder: Path) -> bool:
    files = [file for level in _levels(folder) for _, file in numbered_files(level)]
    return bool(files) and not are_solutions(files, folder)


def _levels(folder: Path) -> list[Path]:
    places = (folder.resolve(), *find_files(folder, "level*"), *find_files(folder, "KernelBench/level*"))
    return [place for place in places if LEVEL_FOLDER.fullmatch(place.name) and any(place.glob("*.py"))]


def _read_tree(folder: Path) -> Rows:
    for level in _levels(folder):
        for number, file in numbered_files(level):
            yield {
                "code": (code := file_text(file, folder).partition(ADAPTER_MARK)[0]),
                "is_solution": is_no_task(code),
                "level": level.name,
                "name": file.stem,
                "problem_id": number,
            }


def _build_pair(row: Row) -> Iterator[Entry]:
    reference = row.require("ref_code", values.code)
    answer = take_kernel(row, next(filter(row.has, ("custom_code", *_RESPONSES)), "custom_code"))
    kernel = answer.code
    level = row.take("level_id", values.level) or row.take("level", values.level)
    own_id = row.take("id", values.label)
    number = row.take("task_id", values.task_number, keep=bool(own_id))
    number = number or row.take("problem_id", values.task_number, keep=bool(own_id))
    task = "_".join(filter(None, (level, number))) if number else None
    name = row.take("name", values.label)
    yield Entry(
        name=name or _name(task, reference),
        name_inferred=not name,
        kind=Kind.KERNEL,
        level=level,
        language=detect_language(kernel, Convention.MODEL) if kernel else None,
        convention=Convention.MODEL,
        reference_code=reference,
        kernel_code=kernel,
        reasoning=answer.reasoning,
        claimed_speedup=row.take("score_default", values.speedup),
        source_id=own_id or task,
    )


def _name(task: str | None, reference: str) -> str:
    return "_".join((task, *leading_operators(reference))) if task else naming(None, reference)["name"]


KERNELBENCH_PAIRS = Format(
    name="kernelbench-pairs",
    required=("ref_code", "custom_code"),
    optional=("name", "id", "level_id", "level", "task_id", "problem_id", "score_default"),
    build=_build_pair,
)

RESPONSES = replace(KERNELBENCH_PAIRS, name="responses", required=("ref_code", "|".join(_RESPONSES)))

SOLUTIONS = Format(
    name="solutions",
    required=("|".join(_SOLUTIONS), "problem_id|task_id|task_name"),
    optional=("name", "level", "level_id", "instruction", "speedup", "torch_speedup", "correct"),
    build=_build_solution,
)

KERNELBENCH = Format(
    name="kernelbench",
    required=("code", "problem_id|level"),
    optional=("name", "speedup", "torch_speedup", "correct"),
    build=_build_task,
    tree=Tree("KernelBench's level folders", _holds_tasks, _read_tree),
    has_bare_tasks=True,
)
