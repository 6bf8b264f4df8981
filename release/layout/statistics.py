"""A subset's statistics, computed from the Parquet files that were written."""

from dataclasses import dataclass
from typing import Any

from release.audit.database import Database, named_audit
from validation.verdict import Status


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
    """Counts cover all splits, `rejected` included."""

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


def statistics_of(database: Database, subset: str, version: str) -> Statistics:
    def histogram(expression: str) -> dict[str, int]:
        values = f"SELECT {expression} AS value FROM entries WHERE subset = ?"
        counts = (
            f"SELECT value, count(*) FROM ({values}) WHERE value IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"
        )
        return dict(database.query(counts, subset).rows)

    def audit(name: str) -> list[dict[str, Any]]:
        return [row for row in database.query(named_audit(name).sql).records() if row.pop("subset") == subset]

    totals = database.query(
        "SELECT count(*), count(DISTINCT task_id), count(DISTINCT kernel_id), count(*) FILTER (ported) "
        "FROM entries WHERE subset = ?",
        subset,
    )
    [(rows, tasks, kernels, ported)] = totals.rows
    levels = audit("levels")
    return Statistics(
        subset=subset,
        release_version=version,
        rows=rows,
        unique_tasks=tasks,
        unique_kernels=kernels,
        ported_rows=ported,
        splits=histogram("split"),
        levels={row["level"]: row["rows"] for row in levels},
        task_levels={row["level"]: row["unique_tasks"] for row in levels},
        level_origins=histogram("level_origin"),
        statuses={status.value: 0 for status in Status} | histogram("status"),
        languages=histogram("language"),
        findings=histogram("unnest(list_distinct([finding.code FOR finding IN findings]))"),
        speedups=tuple(Speedups(**row) for row in audit("speedups")),
        operators=histogram("unnest(list_distinct(operators))"),
        operator_families=histogram("unnest(list_distinct(operator_families))"),
        operator_origins=histogram("operators_origin"),
        qa=tuple(Questions(**row) for row in audit("qa")),
    )
