"""A subset's statistics, computed from the Parquet files that were written."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, TypeVar

from release.store.database import Database, named_audit
from release.validation.contract import Status, stored_fields

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Speedups:
    """The verified rows of one device and baseline, with ported rows apart."""

    device: str
    baseline: str
    ported: bool
    rows: int
    faster: int
    launch_bound: int
    min: float
    p10: float
    median: float
    mean: float
    geometric_mean: float
    p90: float
    max: float


@dataclass(frozen=True, slots=True)
class Questions:
    """The QA entries of one source file, kind or library."""

    by: str
    value: str
    rows: int
    L1: int
    L2: int
    L3: int


@dataclass(frozen=True, slots=True)
class Statistics:
    """One subset's statistics. Counts cover all splits, `rejected` included."""

    subset: str
    release_version: str
    rows: int
    unique_tasks: int
    unique_kernels: int
    ported_rows: int
    splits: dict[str, int]
    levels: dict[str, int]
    task_levels: dict[str, int]  # in unique tasks
    level_origins: dict[str, int]
    statuses: dict[str, int]
    languages: dict[str, int]
    findings: dict[str, int]
    speedups: tuple[Speedups, ...]
    operators: dict[str, int]
    operator_families: dict[str, int]
    operator_origins: dict[str, int]
    qa: tuple[Questions, ...]


_TOTALS = """
    SELECT subset, count(*), count(DISTINCT task_id), count(DISTINCT kernel_id), count(*) FILTER (ported)
    FROM entries GROUP BY 1
"""
_HISTOGRAMS = {
    "splits": "split",
    "level_origins": "level_origin",
    "languages": "language",
    "findings": "unnest(list_distinct([finding.code FOR finding IN findings]))",
    "operators": "unnest(list_distinct(operators))",
    "operator_families": "unnest(list_distinct(operator_families))",
    "operator_origins": "operators_origin",
}


def statistics_of(database: Database, version: str) -> dict[str, Statistics]:
    """Computes each subset's statistics, with queries that serve all subsets at once."""
    histograms = {name: _histogram(database, expression) for name, expression in _HISTOGRAMS.items()}
    statuses = _histogram(database, "status")
    levels, speedups, qa = (_audit(database, name) for name in ("levels", "speedups", "qa"))
    return {
        subset: Statistics(
            subset=subset,
            release_version=version,
            rows=rows,
            unique_tasks=tasks,
            unique_kernels=kernels,
            ported_rows=ported,
            levels={row["level"]: row["rows"] for row in levels[subset]},
            task_levels={row["level"]: row["unique_tasks"] for row in levels[subset]},
            statuses={status.value: 0 for status in Status} | statuses[subset],
            speedups=tuple(_record(Speedups, row) for row in speedups[subset]),
            qa=tuple(_record(Questions, row) for row in qa[subset]),
            **{name: histogram[subset] for name, histogram in histograms.items()},
        )
        for subset, rows, tasks, kernels, ported in database.query(_TOTALS).rows
    }


def _histogram(database: Database, expression: str) -> dict[str, dict[str, int]]:
    values = f"SELECT subset, {expression} AS value FROM entries"
    sql = f"SELECT *, count(*) FROM ({values}) WHERE value IS NOT NULL GROUP BY ALL ORDER BY 3 DESC, 2"
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for subset, value, count in database.query(sql).rows:
        counts[subset][value] = count
    return counts


def _record(kind: type[T], row: dict[str, Any]) -> T:
    """Builds a record from an audit's row, which can have more columns."""
    return kind(**{name: row[name] for name in stored_fields(kind)})


def _audit(database: Database, name: str) -> dict[str, list[dict[str, Any]]]:
    rows = defaultdict(list)
    for row in database.query(named_audit(name).sql).records():
        rows[row.pop("subset")].append(row)
    return rows
