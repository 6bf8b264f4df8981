"""Checking a release's QA entries against a checkout of the library that they cite."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from release.model.entry import Grounding
from release.model.errors import InputError, Location, file_errors
from release.sources.datasets.rocm.checkout import Checkout, excerpt, sha256_of
from release.store.database import Database
from release.store.versions import open_release
from release.validation.contract import from_json

_CITING = """
    SELECT id, name, qa_kind, answer, operators, grounding FROM entries
    WHERE lower(grounding.library) = lower(?) ORDER BY subset, source, source_row, id
"""


@dataclass(frozen=True, slots=True)
class Grounded:
    """One QA entry, checked against a checkout."""

    id: str
    name: str
    file: str | None
    hashed: bool  # without a hash of its lines, only the revision can show that they are the same
    difference: str | None


def ground(out: Location, checkout: Location) -> list[Grounded]:
    """Checks the newest version's QA entries that cite rocBLAS or rocSOLVER against a checkout of it."""
    with file_errors():
        return list(_check(Path(out), Path(checkout)))


def _check(out: Path, root: Path) -> Iterator[Grounded]:
    checkout = Checkout.at(root)
    lines_of = functools.cache(lambda file: checkout.text(file).removesuffix("\n").split("\n"))
    with Database(open_release(out).parquet_files()) as database:
        rows = list(database.query(_CITING, checkout.library).rows)
    if not rows:
        raise InputError(f"no entry is grounded in {checkout.library}", file=out)
    for id, name, qa_kind, answer, operators, grounding in rows:
        at = from_json(Grounding, grounding)
        if not at.file or not checkout.has(at.file):
            difference: str | None = "the checkout lacks its file" if at.file else "it names no file"
        elif (last := at.last_line or at.first_line or 0) > len(lines := lines_of(at.file)):
            difference = f"it cites line {last}, but the file has {len(lines)}"
        else:
            cited = excerpt(lines, at.first_line or 1, at.last_line or len(lines))
            if at.sha256:
                difference = _against_hash(at, cited, answer if qa_kind == "kernel_impl" else None)
            else:
                difference = _against_revision(at, cited, operators, checkout.revision)
        yield Grounded(id, name, at.file, bool(at.sha256), difference)


def _against_hash(at: Grounding, cited: str, code: str | None) -> str | None:
    if sha256_of(cited) != at.sha256:
        return "the cited lines have changed"
    if code and _bare(re.sub(r"^`{3,}\w*$", "", code, flags=re.M)) not in _bare(cited):
        return "its code is not in the cited lines"
    return None


def _against_revision(at: Grounding, cited: str, operators: list[str], revision: str | None) -> str | None:
    if not (at.revision and revision and revision.startswith(at.revision.lower())):
        return (
            f"it has no hash of its lines, and cites the revision {at.revision or '(none)'}, "
            f"but the checkout is at {revision or '(none)'}"
        )
    place = f"{at.file} {cited}".lower()
    if operators and not any(operator in place for operator in operators):
        return f"neither the file's name nor the cited lines mention {' or '.join(operators)}"
    return None


def _bare(code: str) -> str:
    return "".join(code.split())
