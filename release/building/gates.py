"""What a staged version must meet before it takes the place of the previous output."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from release.building.anonymity import named_places
from release.model.entry import REJECTED_SPLIT, Kind
from release.model.errors import CheckFailed, InputError
from release.model.licenses import UNKNOWN, is_allowed
from release.model.recipe import ExpectedCounts, Recipe
from release.sources.selection import field_redacted
from release.store.database import Database
from release.store.versions import Release
from release.validation.contract import Status

_MOST_LISTED = 20
_STRONGEST_FIRST = tuple(Status)
_COUNTS = {
    "rows": "count(*)",
    "unique_tasks": "count(DISTINCT task_id)",
    "unique_kernels": "count(DISTINCT kernel_id)",
}


def enforce_gates(recipe: Recipe, built: Release, output: Iterable[tuple[Path, str]]) -> None:
    """Raises CheckFailed if a gate fails. `output` is each file to be published, with its path there."""
    with Database(built.parquet_files()) as database:
        _require_redacted_fields(recipe, database)
        failures = [
            failure
            for gate in (_least_status, _licenses, _contamination, _counts)
            for failure in gate(recipe, database)
        ]
    if recipe.screening.anonymous and (places := list(named_places(recipe.screening.anonymous, output))):
        failures.append(_listing("screening.anonymous: places that hold a name", len(places), places))
    if failures:
        raise CheckFailed("\n".join([f"{recipe.version} was not written.", *failures]))


def _require_redacted_fields(recipe: Recipe, database: Database) -> None:
    """Refuses a `redact` name that no row of any subset has, since a misspelt one would hide nothing."""
    sql = "SELECT 1 FROM (SELECT unnest(findings) AS found FROM entries) WHERE found.message = ? LIMIT 1"
    for name in recipe.screening.redact:
        if not list(database.query(sql, field_redacted(name).message).rows):
            raise InputError(
                f"no published row has the field {name!r}", file=recipe.file, field="screening.redact"
            )


def _least_status(recipe: Recipe, database: Database) -> Iterator[str]:
    if least := recipe.gates.least_status:
        enough = [status.value for status in _STRONGEST_FIRST[: _STRONGEST_FIRST.index(least) + 1]]
        weaker = f"kind = '{Kind.KERNEL}' AND split <> '{REJECTED_SPLIT}' AND NOT list_contains(?, status)"
        yield from _rows(database, f"gates.least_status: kernels below {least}", "status", weaker, enough)


def _licenses(recipe: Recipe, database: Database) -> Iterator[str]:
    if (allowed := recipe.gates.licenses) is not None:
        license = f"coalesce(license, '{UNKNOWN}')"
        stated = database.query(f"SELECT DISTINCT {license} FROM entries").rows
        others = [name for (name,) in stated if not is_allowed(name, allowed)]
        published = f"NOT withheld AND list_contains(?::TEXT[], {license})"
        yield from _rows(database, "gates.licenses: rows under another licence", license, published, others)


def _contamination(recipe: Recipe, database: Database) -> Iterator[str]:
    if recipe.gates.no_contamination:
        cleared = [
            f"{overrule.subset or subset.name}/{overrule.entry}"
            for overrule in recipe.overrules
            if "contaminated" in overrule.dismiss
            for subset in recipe.subsets
        ]
        why = "[found.message FOR found IN findings IF found.code = 'contaminated'][1]"
        is_cleared = "list_has_any(?::TEXT[], [subset || '/' || id, subset || '/' || name])"
        published = f"NOT withheld AND {why} IS NOT NULL AND NOT {is_cleared}"
        yield from _rows(
            database, "gates.no_contamination: rows that match a benchmark", why, published, cleared
        )


def _counts(recipe: Recipe, database: Database) -> Iterator[str]:
    sql = f"""
        SELECT {", ".join(_COUNTS.values())} FROM entries
        WHERE subset = coalesce(?, subset) AND split = coalesce(?, split)
    """
    for number, expected in enumerate(recipe.gates.counts, 1):
        [counts] = database.query(sql, expected.subset, expected.split).rows
        for key, count in zip(_COUNTS, counts, strict=True):
            if (wanted := getattr(expected, key)) not in (None, count):
                yield f"gates.counts[{number}].{key}: {_part(expected)} has {count:,}, not {wanted:,}"


def _part(expected: ExpectedCounts) -> str:
    whole = f"subset {expected.subset}" if expected.subset else "the release"
    return f"split {expected.split} of {whole}" if expected.split else whole


def _rows(database: Database, heading: str, why: str, condition: str, parameter: object) -> Iterator[str]:
    sql = f"""
        SELECT subset, name, id, source, source_row, {why}, count(*) OVER ()
        FROM entries WHERE {condition} ORDER BY subset, source, source_row, id LIMIT {_MOST_LISTED}
    """
    if rows := list(database.query(sql, parameter).rows):
        lines = (
            f"{subset}: {name!r} (id {id}; {source!r}, row {row}): {' '.join(reason.split())}"
            for subset, name, id, source, row, reason, _ in rows
        )
        yield _listing(heading, rows[0][-1], lines)


def _listing(heading: str, count: int, lines: Iterable[str]) -> str:
    more = [f"and {count - _MOST_LISTED:,} more"] if count > _MOST_LISTED else []
    return "\n  ".join([f"{heading}: {count:,}", *islice(lines, _MOST_LISTED), *more])
