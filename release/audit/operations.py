"""Asking a built release. `out` is a folder, or `hf://datasets/OWNER/NAME[@revision][/version]`."""

from collections.abc import Iterator
from typing import Any

from release.audit.database import named_audit
from release.audit.lookup import find_entry, find_verdicts
from release.audit.opening import opened
from release.errors import Location
from release.summary import Shown


def query(out: Location, sql: str) -> Iterator[dict[str, Any]]:
    """The rows of a DuckDB query on the view `entries` of the newest version."""
    with opened(out) as version:
        yield from version.database.query(sql).records()


def run_audit(out: Location, name: str) -> list[dict[str, Any]]:
    """The rows of a named audit."""
    return list(query(out, named_audit(name).sql))


def show(out: Location, entry: str, *, subset: str | None = None) -> Shown:
    """The entry with this id, name or start of an id, and the verdicts behind it."""
    with opened(out) as version:
        found = find_entry(version, entry, subset)
        return Shown(found, find_verdicts(version, found.evidence_key) if found.evidence_key else ())
