"""Comparing two versions in DuckDB, on a hash of each cell, so that no code is held in memory."""

import glob
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from release.audit.database import Database
from release.comparing.pairing import KEY_COLUMNS, pair
from release.comparing.records import Change, ChangeKind, Standing
from release.entry import REJECTED_SPLIT, Entry
from release.errors import Location, file_errors
from release.layout.built import Release, open_release
from release.validation.contract import from_json

_STANDING = [field.name for field in fields(Standing)]
_NOT_COMPARED = {
    *_STANDING,
    # These follow the verdict, and its times differ from run to run.
    *("kernel_ms", "baseline_ms", "ported", "launch_bound", "own_kernel_share", "coverage", "verdicts"),
    # These follow other columns, or say where a row stood and not what it holds.
    *("task_id", "kernel_id", "evidence_key", "cluster_id", "duplicate_of", "subset", "withheld"),
    *("source", "source_revision", "source_row", "release_version"),
}
_SAME_SETTING = "o.device IS NOT DISTINCT FROM n.device AND o.baseline IS NOT DISTINCT FROM n.baseline"
_INTERVALS_APART = "(n.speedup_low > o.speedup_high OR n.speedup_high < o.speedup_low)"
_CONDITIONS = {
    ChangeKind.ADDED: "o.id IS NULL",
    ChangeKind.REMOVED: "n.id IS NULL",
    ChangeKind.CHANGED: "len(differing) > 0",
    ChangeKind.VERDICT: f"old_id IS NOT NULL AND NOT (o.status = n.status AND {_SAME_SETTING})",
    ChangeKind.SPLIT: f"o.split <> n.split AND '{REJECTED_SPLIT}' NOT IN (o.split, n.split)",
    ChangeKind.SPEEDUP: f"{_SAME_SETTING} AND {_INTERVALS_APART}",
}


def diff(old: Location, new: Location) -> Iterator[Change]:
    """What differs between two versions, by kind, subset and name. A release's root stands for its newest."""
    with file_errors():
        yield from changes(open_release(Path(old)), open_release(Path(new)))


def changes(old: Release, new: Release) -> Iterator[Change]:
    with Database(old.parquet_files()) as earlier, Database(new.parquet_files()) as database:
        shared = {*earlier.columns} & {*database.columns} - _NOT_COMPARED
        compared = [field.name for field in fields(Entry) if field.name in shared]
        database.query("SET threads = 2")  # each holds a row group, and more would only cost memory
        _load(database, "old", old, compared, "withheld" in earlier.columns)
        _load(database, "new", new, compared, "withheld" in database.columns)
        pair(database)
        database.query(_compared_pairs(compared))
        for kind, condition in _CONDITIONS.items():
            for subset, name, columns, before, after in database.query(_listing(condition)).rows:
                differing = tuple(columns) if kind is ChangeKind.CHANGED else ()
                yield Change(kind, subset, name, differing, _standing(before), _standing(after))


def _load(database: Database, table: str, release: Release, compared: list[str], can_withhold: bool) -> None:
    # Only codes and severities count among the findings, since a message can quote a time or an address.
    findings = "list_sort(list_distinct([[found.code, found.severity] FOR found IN findings]))"
    hashes = ", ".join(
        f"hash({findings if name == 'findings' else f'row.{name}'}::TEXT)" for name in compared
    )
    database.query(
        f"""
        CREATE TABLE {table} AS
        SELECT {KEY_COLUMNS}, {", ".join(_STANDING[1:-1])},
            {"withheld" if can_withhold else "false"} AS withheld,
            [found[1] FOR found IN {findings} IF found[2] = 'error'] AS errors, [{hashes}] AS hashes
        FROM read_parquet(?, hive_partitioning = false) AS row
        """,
        [glob.escape(str(path.absolute())) for path in release.parquet_files()],
    )


def _compared_pairs(compared: list[str]) -> str:
    return f"""
        CREATE TABLE compared AS
        SELECT old_id, new_id,
            CASE WHEN o.withheld <> n.withheld THEN ['withheld'] ELSE [
                {compared}[position] FOR position IN range(1, {len(compared) + 1})
                IF o.hashes[position] <> n.hashes[position]
                AND ({compared}[position] <> 'findings' OR o.status = n.status)
            ] END AS differing
        FROM pairs JOIN old o ON o.id = old_id JOIN new n ON n.id = new_id
    """


def _listing(condition: str) -> str:
    before, after = (f"struct_pack({', '.join(f'{side}.{name}' for name in _STANDING)})" for side in "on")
    return f"""
        SELECT coalesce(n.subset, o.subset), coalesce(n.name, o.name),
            differing, {before}, {after}
        FROM old o LEFT JOIN compared ON o.id = old_id FULL JOIN new n ON n.id = new_id
        WHERE {condition} ORDER BY 1, 2, n.id, o.id
    """


def _standing(columns: dict[str, Any]) -> Standing | None:
    return from_json(Standing, columns) if columns["id"] else None
