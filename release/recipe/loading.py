"""From `release.toml` to a checked `Recipe`."""

import tomllib
from pathlib import Path
from typing import Any

from release.errors import InputError
from release.recipe.consistency import check_consistency
from release.recipe.model import RECIPE_FILE, RECIPE_FORMAT, Overrule, Recipe, Subset
from release.recipe.sections import Benchmark, Duplicates, Gates, ResponsibleAI, Screening
from release.recipe.shape import check_shape
from release.screening.licenses import license_id
from release.sources.text import read_text
from release.validation.contract import Baseline, Severity, Status, TaskFilter, Tolerance, from_json


def load_recipe(folder: Path) -> Recipe:
    file = folder / RECIPE_FILE
    if folder.name == RECIPE_FILE and folder.is_file():
        raise InputError("name the folder that holds the recipe, not the file", file=folder)
    try:
        text = read_text(file)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError("no such file; `release init` writes one", file=file) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file=file) from None
    return parse_recipe(text, folder)


def parse_recipe(text: str, folder: Path) -> Recipe:
    file = folder / RECIPE_FILE
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}", file=file) from None
    if type(found := table.get("format")) is int and found > RECIPE_FORMAT:
        cause = f"this is format {found}, and this kernel-release reads up to {RECIPE_FORMAT}; upgrade it"
        raise InputError(cause, file=file, field="format")
    check_shape(table, file)
    recipe = _recipe(table, folder)
    check_consistency(recipe)
    return recipe


def _recipe(table: dict[str, Any], folder: Path) -> Recipe:
    validation = table.get("validation", {})
    defaults = {"license": table.get("license"), **validation}
    return Recipe(
        folder=folder,
        version=table["version"],
        title=table.get("title") or f"GPU kernels {table['version']}",
        description=table.get("description", ""),
        license=_license(table),
        license_link=table.get("license_link"),
        citation=table.get("citation"),
        repository=table.get("repository"),
        primary_device=validation.get("primary_device"),
        severities={code: Severity(severity) for code, severity in table.get("severities", {}).items()},
        overrules=tuple(_overrule(overrule) for overrule in table.get("overrules", ())),
        duplicates=from_json(Duplicates, table.get("duplicates", {})),
        benchmarks=tuple(from_json(Benchmark, benchmark) for benchmark in table.get("benchmarks", ())),
        splits=table.get("splits", {}),
        screening=from_json(Screening, _with_license_ids(table.get("screening", {}))),
        gates=from_json(Gates, _with_license_ids(table.get("gates", {}))),
        responsible_ai=from_json(ResponsibleAI, table.get("responsible_ai", {})),
        subsets=tuple(_subset(defaults | subset) for subset in table["subsets"]),
    )


def _subset(table: dict[str, Any]) -> Subset:
    bounds = table.get("tolerance")
    return Subset(
        name=table["name"],
        path=table.get("path", table["name"]),
        description=table.get("description", ""),
        license=_license(table),
        sources=tuple(Path(source) for source in table["sources"]),
        origin=table.get("origin"),
        revision=table.get("revision"),
        from_subset=table.get("from_subset"),
        format=table.get("format"),
        fields=table.get("fields", {}),
        drop=tuple(table.get("drop", ())),
        baseline=Baseline(table.get("baseline", Baseline.EAGER)),
        # `0` and `0.0` must give one evidence key.
        tolerance=Tolerance(float(bounds["rtol"]), float(bounds["atol"])) if bounds else None,
        tasks=Path(table["tasks"]) if "tasks" in table else None,
        task_filter=_task_filter(table["task_filter"]) if "task_filter" in table else None,
    )


def _task_filter(table: dict[str, Any]) -> TaskFilter:
    bounds = {key: float(table[key]) for key in ("min_ms", "max_ms") if key in table}
    return TaskFilter(table.get("compiles", False), **bounds)


def _overrule(table: dict[str, Any]) -> Overrule:
    return Overrule(
        entry=table["entry"],
        subset=table.get("subset"),
        status=Status(table["status"]) if "status" in table else None,
        dismiss=tuple(table.get("dismiss", ())),
        reason=table["reason"],
    )


def _license(table: dict[str, Any]) -> str | None:
    return license_id(table["license"]) if table.get("license") else None


def _with_license_ids(table: dict[str, Any]) -> dict[str, Any]:
    return table | {"licenses": list(map(license_id, table["licenses"]))} if "licenses" in table else table
