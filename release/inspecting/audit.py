"""Queries and entries of a release in a folder, or at `hf://datasets/OWNER/NAME[@revision][/version]`."""

import bisect
import io
import itertools
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from release.model.entry import Entry
from release.model.errors import InputError, Location, file_errors
from release.model.hub import HubAddress, hub_address
from release.store.database import Database, named_audit
from release.store.manifest import VERDICTS
from release.store.versions import open_release
from release.validation.contract import DecodeError, Verdict, from_json

_MOST_LISTED = 20
_BLOCK = 1 << 16
_MATCHES = """
    SELECT id, subset, status, name FROM entries
    WHERE (name = $1 OR starts_with(id, $1)) AND subset = coalesce($2, subset)
    ORDER BY subset, source, source_row, id
"""


@dataclass(frozen=True, slots=True)
class Shown:
    entry: Entry
    evidence: tuple[Verdict, ...]


@dataclass(frozen=True, slots=True)
class Opened:
    location: str  # for messages
    database: Database
    open: Callable[[str], BinaryIO]  # takes a path in the version's folder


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
        found = _find_entry(version, entry, subset)
        return Shown(found, _find_verdicts(version, found.evidence_key) if found.evidence_key else ())


@contextmanager
def opened(out: Location) -> Iterator[Opened]:
    address = hub_address(Path(out))
    with file_errors(), _on_hub(address) if address else _in_folder(Path(out)) as version:
        yield version


@contextmanager
def _in_folder(path: Path) -> Iterator[Opened]:
    release = open_release(path)
    with Database(release.parquet_files()) as database:
        yield Opened(str(release.folder), database, lambda file: (release.folder / file).open("rb"))


@contextmanager
def _on_hub(address: HubAddress) -> Iterator[Opened]:
    from release.store.hub import open_on_hub

    try:
        files, folder, manifest = open_on_hub(address)
        shards = [f"{folder}/{shard}" for shard in manifest.shards]
        if not all(map(files.exists, shards)):
            raise InputError("lacks shards that its manifest lists; publish it again", file=address)
        with Database(shards, files) as database:
            yield Opened(str(address), database, lambda file: files.open(f"{folder}/{file}", "rb"))
    except (InputError, BrokenPipeError):
        raise
    except Exception as error:  # which HTTP library raises depends on the client's version
        raise InputError(f"cannot be read: {error}", file=address) from error


def _find_entry(version: Opened, wanted: str, subset: str | None) -> Entry:
    matches = list(version.database.query(_MATCHES, wanted, subset).rows)
    matches = [match for match in matches if wanted in (match[0], match[3])] or matches
    if not matches:
        where = f" in subset {subset}" if subset else ""
        raise InputError(f"no entry{where} has the id or name {wanted!r}", file=version.location)
    if len(matches) > 1:
        listed = "".join(f"\n  {'  '.join(facts)}  {name!r}" for *facts, name in matches[:_MOST_LISTED])
        raise InputError(f"{len(matches)} entries match {wanted!r}; give the start of an id:{listed}")
    [row] = version.database.query("SELECT * FROM entries WHERE id = ?", matches[0][0]).records()
    try:
        return from_json(Entry, row)
    except DecodeError as error:
        raise InputError(
            f"{error}; a newer kernel-release may have built it", file=version.location
        ) from None


def _find_verdicts(version: Opened, job: str) -> tuple[Verdict, ...]:
    """Finds a job's verdicts by bisecting the evidence, which is sorted by job."""
    with version.open(VERDICTS) as file:
        size = file.seek(0, io.SEEK_END)
        lines = io.BufferedReader(file, _BLOCK)  # type: ignore[type-var]

        def go_to(block: int) -> None:
            lines.seek(block * _BLOCK)
            if block:
                lines.readline()  # it began in the block before

        def is_past(block: int) -> bool:
            go_to(block)
            return not (line := lines.readline()) or json.loads(line)["job"] >= job

        try:
            go_to(max(bisect.bisect_left(range(size // _BLOCK + 1), True, key=is_past) - 1, 0))
            near = itertools.takewhile(lambda record: record["job"] <= job, map(json.loads, lines))
            return tuple(from_json(Verdict, record) for record in near if record["job"] == job)
        except (ValueError, KeyError, TypeError) as error:
            cause = f"cannot be read ({error}); `release verify` says more"
            raise InputError(cause, file=f"{version.location}/{VERDICTS}") from None
