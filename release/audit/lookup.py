"""Finding one entry in a built release, and its verdicts."""

import bisect
import io
import itertools
import json

from release.audit.opening import Opened
from release.entry import Entry
from release.errors import InputError
from release.layout.built import VERDICTS
from release.validation.contract import DecodeError, Verdict, from_json

_MOST_LISTED = 20
_BLOCK = 1 << 16
_MATCHES = """
    SELECT id, subset, status, name FROM entries
    WHERE (name = $1 OR starts_with(id, $1)) AND subset = coalesce($2, subset)
    ORDER BY subset, source, source_row, id
"""


def find_entry(version: Opened, wanted: str, subset: str | None) -> Entry:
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


def find_verdicts(version: Opened, job: str) -> tuple[Verdict, ...]:
    """A release's evidence is sorted by job, so a few blocks of it are enough."""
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
