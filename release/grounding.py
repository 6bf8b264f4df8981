"""Checking a release's QA entries against a checkout of the library that they cite."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from release.audit.database import Database
from release.entry import Grounding
from release.errors import InputError
from release.layout.built import open_release
from release.sources.rocm.checkout import Checkout, excerpt, sha256_of
from release.summary import Grounded
from release.validation.contract import from_json

_CITING = """
    SELECT id, name, qa_kind, answer, operators, grounding FROM entries
    WHERE lower(grounding.library) = lower(?) ORDER BY subset, source, source_row, id
"""


def check_grounding(out: Path, root: Path) -> Iterator[Grounded]:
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
