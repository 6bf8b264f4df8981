"""Rows for reinforcement learning: a prompt, and what the reward is computed from."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from release.model.entry import Entry, Kind, Message
from release.sources import values
from release.sources.code.answers import detect_convention, has_entry_point
from release.sources.datasets.base import Format
from release.sources.datasets.conversation import answered, as_exported, read_messages, said_by
from release.sources.datasets.robust_kbench import GRID_MISSING, grid_convention
from release.sources.row import Row, decoded
from release.validation.contract import Convention, Language
from release.validation.languages import detect_language

_TRUTH = "reward_model.ground_truth"
_TRUTH_FIELDS = ("hip_code", "pytorch_module_code", "pytorch_functional_code")


def _build(row: Row) -> Iterator[Entry]:
    messages = _prompt(row)
    kernel, reference, functional = _ground_truth(row)
    for name in ("label", "raw_problem", "answer"):
        if (code := row.take(name, _python, keep=True)) and reference in (None, code):
            reference = row.take(name, _python)
    level = row.take("level", values.level) or row.take("extra_info.level", values.level)
    problem = row.take("problem_idx", values.task_number)
    own_id = row.take("instance_id", values.label) or row.take("id", values.label)
    number = row.take("extra_info.problem_id", values.task_number, keep=True)
    entry = answered(
        said_by("user", messages),
        None,
        reference,
        name=row.take("name", values.label) or _name(row, level, number) or problem or own_id,
        level=level,
        messages=messages,
        source_id=problem or own_id or number,
    )
    entry = replace(entry, functional_code=functional or entry.functional_code)
    if grid := grid_convention(problem or number or ""):
        entry = replace(entry, convention=grid, source_id=problem or number, findings=GRID_MISSING)
    if kernel:
        convention = detect_convention(kernel)
        dialect = Language.HIP if functional or convention is Convention.EXTENSION else None
        entry = replace(
            entry,
            kind=Kind.KERNEL,
            language=detect_language(kernel, convention, dialect),
            convention=grid or convention,
            kernel_code=kernel,
            baseline_code=entry.baseline_code if "PYBIND11_MODULE" not in kernel else None,
        )
    yield as_exported(entry, row, "extra_info")


def _prompt(row: Row) -> tuple[Message, ...]:
    text = row.take("prompt", lambda value: values.text(value) if _is_plain_text(value) else None)
    if not (messages := (Message("user", text),) if text else read_messages(row, "prompt")):
        raise row.fault("prompt", "is empty")
    return messages


def _is_plain_text(value: Any) -> bool:
    return isinstance(value, str) and not isinstance(decoded(value), list)


def _ground_truth(row: Row) -> tuple[str | None, ...]:
    """The kernel, the module and the functional file. What else the struct holds stays in `extra`."""
    if row.take(_TRUTH, _is_struct, keep=True):
        return tuple(row.take(f"{_TRUTH}.{name}", values.code) for name in _TRUTH_FIELDS)
    source = row.take(_TRUTH, _python)
    if source and has_entry_point(source, Convention.MODEL):
        return source, None, None
    return None, source, None


def _is_struct(value: Any) -> bool:
    if isinstance(value := decoded(value), str) and value.lstrip().startswith("{"):
        raise ValueError("starts as JSON text and does not parse")
    return isinstance(value, dict)


def _python(value: Any) -> str | None:
    source = values.code(value) if isinstance(value, str) else None
    return source if source and detect_convention(source) is Convention.MODEL else None


def _name(row: Row, level: str | None, number: str | None) -> str | None:
    title = row.take("extra_info.problem_name", values.label) or row.take(
        "extra_info.kernel_name", values.label
    )
    return title and "_".join(filter(None, (level, number, title)))


VERL = Format(
    name="verl",
    required=("prompt", "reward_model|label"),
    optional=(
        *("name", "id", "instance_id", "level", "problem_idx", "raw_problem", "answer", _TRUTH),
        *(f"{_TRUTH}.{name}" for name in _TRUTH_FIELDS),
        *(f"extra_info.{name}" for name in ("level", "problem_id", "problem_name", "kernel_name")),
    ),
    build=_build,
    has_bare_tasks=True,
)
