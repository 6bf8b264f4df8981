"""Asking a built release."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from release.audit.database import Database, named_audit
from release.audit.lookup import find_entry
from release.errors import Location, file_errors
from release.layout.built import EVIDENCE_FOLDER, open_release
from release.summary import Shown
from validation.evidence import EvidenceStore


def query(out: Location, sql: str) -> Iterator[dict[str, Any]]:
    """The rows of a DuckDB query on the view `entries` of the newest version."""
    with file_errors(), Database(open_release(Path(out)).parquet_files()) as database:
        yield from database.query(sql).records()


def run_audit(out: Location, name: str) -> list[dict[str, Any]]:
    """The rows of a named audit."""
    return list(query(out, named_audit(name).sql))


def show(out: Location, entry: str, *, subset: str | None = None) -> Shown:
    """The entry with this id, name or start of an id, and the verdicts behind it."""
    with file_errors():
        release = open_release(Path(out))
        found = find_entry(release, entry, subset)
        with EvidenceStore(release.folder / EVIDENCE_FOLDER) as store:
            return Shown(found, tuple(store.verdicts(found.evidence_key or "")))
