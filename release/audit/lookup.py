"""Finding one entry in a built release."""

from release.audit.database import Database
from release.entry import Entry
from release.errors import InputError
from release.layout.built import Release
from validation.codec import DecodeError, from_json

_MOST_LISTED = 20
_MATCHES = """
    SELECT id, subset, status, name FROM entries
    WHERE (name = $1 OR starts_with(id, $1)) AND subset = coalesce($2, subset)
    ORDER BY subset, source, source_row, id
"""


def find_entry(release: Release, wanted: str, subset: str | None) -> Entry:
    with Database(release.parquet_files()) as database:
        matches = list(database.query(_MATCHES, wanted, subset).rows)
        matches = [match for match in matches if wanted in (match[0], match[3])] or matches
        if not matches:
            where = f" in subset {subset}" if subset else ""
            raise InputError(f"no entry{where} has the id or name {wanted!r}", file=release.folder)
        if len(matches) > 1:
            listed = "".join(f"\n  {'  '.join(match)}" for match in matches[:_MOST_LISTED])
            raise InputError(f"{len(matches)} entries match {wanted!r}; give the start of an id:{listed}")
        [row] = database.query("SELECT * FROM entries WHERE id = ?", matches[0][0]).records()
    try:
        return from_json(Entry, row)
    except DecodeError as error:
        raise InputError(f"{error}; a newer kernel-release may have built it", file=release.folder) from None
