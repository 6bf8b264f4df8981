"""The schema of flashinfer-bench and SOL-ExecBench: a definition with its workloads, and solutions to it."""

import re
from collections.abc import Iterator
from typing import Any

from release.model.entry import Entry, Kind
from release.model.errors import describe
from release.model.glossary import note
from release.sources import values
from release.sources.code.answers import detect_convention
from release.sources.datasets.base import Format
from release.sources.datasets.definition_tree import DEFINITION_TREE
from release.sources.row import Fields, Row, decoded
from release.validation.contract import Argument, Convention, SourceFile, Workload, Workloads
from release.validation.languages import detect_language

_NOT_FOUND = "It only names its definition; give the definitions as `--tasks`, or `tasks` in the recipe."


def _build(row: Row) -> Iterator[Entry]:
    if row.has("sources"):
        yield _solution(row)
    else:
        name = row.require("name", values.label)
        yield Entry(
            name=name, kind=Kind.TASK, convention=Convention.FUNCTION, source_id=name, **_task(row, "")
        )


def _solution(row: Row) -> Entry:
    definition = row.require("definition", values.label)
    path, function = row.require("spec.entry_point", _entry_point)
    files = {
        each.require("path", values.inner_path): each.take("content", values.text) or ""
        for each in row.rows("sources")
    }
    if path not in files:
        raise row.fault("spec.entry_point", f"names {describe(path)}, which is not among the sources")
    kernel = files.pop(path) or None
    kind = Convention.MODEL if path.endswith(".py") else detect_convention(kernel or "")
    returns = row.take("spec.destination_passing_style", values.flag) is False
    has_task, why = row.has("task.reference"), row.take("unjoined", values.text)
    return Entry(
        name=row.take("name", values.label) or definition,
        kind=Kind.KERNEL,
        findings=() if has_task else (note("task_missing", why or _NOT_FOUND),),
        language=detect_language("\n".join([kernel, *files.values()]), kind) if kernel else None,
        convention=Convention.FUNCTION if returns else Convention.FUNCTION_OUT,
        entry_point=function,
        kernel_code=kernel,
        files=tuple(SourceFile(*each) for each in files.items()),
        claimed_speedup=row.take("speedup", values.speedup),
        claimed_correct=row.take("correct", values.flag),
        source_id=definition,
        **_task(row, "task.") if has_task else {},
    )


def _entry_point(value: Any) -> tuple[str, str]:
    if not (match := re.fullmatch(r"(.+?)::(\w+)", values.label(value) or "")):
        raise ValueError(f"expected file::function, found {describe(value)}")
    return values.inner_path(match[1]), match[2]


def _task(row: Row, prefix: str) -> Fields:
    sizes, formulas = row.take(f"{prefix}axes", _axes) or ({}, {})
    inputs, outputs = (row.require(prefix + name, _arguments) for name in ("inputs", "outputs"))
    generator = row.take(f"{prefix}custom_inputs_entrypoint", values.label)
    needed = {axis for each in inputs + outputs for axis in each.shape or () if not axis.isdecimal()}
    cases, obstacle = {}, None
    for workload in row.rows(f"{prefix}workloads"):
        bound = sizes | (workload.take("axes", _sizes) or {})
        if unbound := needed - bound.keys() - formulas.keys():
            raise workload.fault("axes", f"gives no size to {describe(min(unbound))}")
        kinds = workload.take("inputs", _input_kinds) or {}
        scalars = {name: each.get("value") for name, each in kinds.items() if each["type"] == "scalar"}
        generated = tuple(sorted(name for name, each in kinds.items() if each["type"] == "custom"))
        if generated and not generator:
            raise workload.fault("inputs", "has a custom input, and there is no custom_inputs_entrypoint")
        if stored := [name for name, each in kinds.items() if each["type"] == "safetensors"]:
            obstacle = f"its input {describe(min(stored))} is stored in a safetensors file, which is not read"
        workload.take("uuid", values.label)
        case = Workload(dict(sorted((bound | scalars).items())), generated)
        cases[repr(case)] = case  # workloads often differ only in their id
    workloads = Workloads(
        function="run",
        generator=generator,
        inputs=inputs,
        outputs=outputs,
        formulas=tuple(formulas.items()),
        cases=tuple(cases.values()),
        obstacle=obstacle if cases else "its definition has no workloads",
    )
    return {
        "instruction": row.take(f"{prefix}description", values.text),
        "reference_code": row.require(f"{prefix}reference", values.code),
        "task_files": (workloads.as_file(),),
    }


def _objects(value: Any) -> dict[str, Fields]:
    """Parquet gives every row the keys of all rows, with null under those that it lacks."""
    if not isinstance(found := decoded(value), dict):
        raise ValueError(f"expected an object, found {describe(value)}")
    for name, item in found.items():
        if not isinstance(item, dict | None):
            raise ValueError(f"expected an object under {describe(name)}, found {describe(item)}")
    return {name: item for name, item in found.items() if item is not None}


def _axes(value: Any) -> tuple[dict[str, int], dict[str, str]]:
    """The fixed sizes, and the formulas."""
    axes = _objects(value).items()
    fixed = {name: _size(axis.get("value")) for name, axis in axes if axis.get("type") == "const"}
    return fixed, {name: str(axis.get("expression")) for name, axis in axes if axis.get("type") == "expr"}


def _sizes(value: Any) -> dict[str, int]:
    if not isinstance(found := decoded(value), dict):
        raise ValueError(f"expected an object, found {describe(value)}")
    return {name: _size(size) for name, size in found.items() if size is not None}


def _size(value: Any) -> int:
    if (size := values.number(value)) is None or not (size.is_integer() and size >= 0):
        raise ValueError(f"expected a size, found {describe(value)}")
    return int(size)


def _arguments(value: Any) -> tuple[Argument, ...]:
    arguments = []
    for name, each in _objects(value).items():
        shape, dtype = each.get("shape"), each.get("dtype")
        if not (isinstance(shape, list | None) and isinstance(dtype, str)):
            raise ValueError(f"{describe(name)} needs a dtype, and a list or null as its shape")
        arguments.append(Argument(name, dtype, None if shape is None else tuple(map(str, shape))))
    if not arguments:
        raise ValueError("is empty")
    return tuple(arguments)


def _input_kinds(value: Any) -> dict[str, Fields]:
    for name, each in (kinds := _objects(value)).items():
        if each.get("type") not in ("random", "scalar", "custom", "safetensors"):
            raise ValueError(f"{describe(name)} has the unknown type {describe(each.get('type'))}")
        if each["type"] == "scalar" and not isinstance(each.get("value"), int | float):
            raise ValueError(f"{describe(name)} needs a number as its value")
    return kinds


DEFINITIONS = Format(
    name="definitions",
    required=("reference|sources", "axes|spec", "inputs|definition"),
    optional=(
        "name",
        "outputs",
        "workloads",
        "custom_inputs_entrypoint",
        "description",
        "speedup",
        "correct",
    ),
    build=_build,
    tree=DEFINITION_TREE,
    has_bare_tasks=True,
)
