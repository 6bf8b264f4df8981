"""Checks a version's files against its manifest, and holds the `Difference` that every check reports."""

import reprlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from release.model.errors import InputError
from release.model.text import some_of
from release.store.manifest import MANIFEST, FileHash, sha256_of
from release.store.published import read_record, record_file
from release.store.versions import Release

MISSING = "is missing"
_MOST_IN_A_FILE = 10
_LAST_DIGIT = 1.01e-4  # figures are rounded to four places, and a tie can fall either way on another machine
_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlevel = 200, 2

_LONGEST_LINE = 1 << 16


@dataclass(frozen=True, slots=True)
class Difference:
    file: str  # relative to the folder that was verified
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


def in_file(file: str, messages: Iterable[str]) -> Iterator[Difference]:
    """Turns the first few messages into differences, and counts the rest."""
    messages = iter(messages)
    yield from (Difference(file, message) for message in islice(messages, _MOST_IN_A_FILE))
    if more := sum(1 for _ in messages):
        yield Difference(file, f"and {more} more")


def fault_of(error: Exception) -> str:
    """An error's message without the file's name, which the difference has."""
    if isinstance(error, InputError):
        return f"field {error.field}: {error.cause}" if error.field else error.cause
    if isinstance(error, FileNotFoundError):
        return MISSING
    return f"cannot be read: {getattr(error, 'strerror', None) or error}"


def mismatches(stated: object, found: object, place: str = "") -> Iterator[str]:
    """Describes each place where a JSON value in a file differs from the one that was recomputed."""
    if isinstance(stated, dict) and isinstance(found, dict):
        for key in {**found, **stated}:
            yield from mismatches(stated.get(key), found.get(key), f"{place}.{key}".lstrip("."))
    elif isinstance(stated, list) and isinstance(found, list) and len(stated) == len(found):
        for index, pair in enumerate(zip(stated, found, strict=True)):
            yield from mismatches(*pair, f"{place}[{index}]")
    elif not agree(stated, found):
        yield f"{place or 'its content'} is {_brief(stated)}, and should be {_brief(found)}"


def agree(stated: object, found: object) -> bool:
    if isinstance(found, float) and isinstance(stated, float):
        return abs(stated - found) <= _LAST_DIGIT
    return stated == found


def _brief(value: object) -> str:
    if isinstance(value, list):
        return f"a list of {len(value)}"
    return "absent" if value is None else _SHORT.repr(value)


def check_files(release: Release) -> Iterator[Difference]:
    listed = {file.path for file in release.manifest.files}
    for file in release.manifest.files:
        if fault := _fault(release.folder / file.path, file):
            yield Difference(file.path, fault)
    for path in sorted(release.folder.rglob("*")):
        name = path.relative_to(release.folder).as_posix()
        if name not in listed and name != MANIFEST and not path.is_dir() and not _is_tool_file(name):
            yield Difference(name, "is not in the manifest")


def check_published(release: Release) -> Iterator[Difference]:
    """Compares a version with the record of its publication, since another build may have replaced it."""
    file = record_file(release.folder.resolve().parent, release)
    try:
        record = read_record(file)
    except (InputError, OSError):  # none, or a damaged one, which publishing writes again
        return
    if release.folder.resolve().name == release.manifest.version and (changed := record.differing(release)):
        cause = f"differs from what was published to {record.repository} in {some_of(changed)}"
        yield Difference(
            MANIFEST, f"{cause}; restore it, or delete {file.name} if its tag has been withdrawn"
        )


def git_hint(path: Path) -> str:
    """What to add to the message about a file that differs, if a checkout is the likely cause."""
    with path.open("rb") as file:
        first_line = file.readline(_LONGEST_LINE)
    if first_line.startswith(b"version https://git-lfs"):
        return "; it is a Git LFS pointer, so run `git lfs pull`"
    is_converted = first_line.endswith(b"\r\n") and path.suffix != ".parquet"
    return "; its lines end in CRLF, so check it out with core.autocrlf=false" if is_converted else ""


def is_inside(name: str) -> bool:
    return name.isprintable() and not {"", ".", ".."} & {*name.split("/")}


def _fault(path: Path, listed: FileHash) -> str | None:
    try:
        if not path.is_file():
            return MISSING
        if (size := path.stat().st_size) != listed.bytes:
            return f"has {size} bytes, and the manifest says {listed.bytes}{git_hint(path)}"
        is_same = sha256_of(path) == listed.sha256
    except OSError as error:
        return fault_of(error)
    return None if is_same else "differs from its SHA-256 in the manifest"


def _is_tool_file(name: str) -> bool:
    """Whether git or a file browser left it. Hidden shards count as data: DuckDB's patterns find them."""
    return any(part.startswith(".") for part in PurePosixPath(name).parts) and not name.endswith(".parquet")
