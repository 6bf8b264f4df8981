"""A version's files against its manifest."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from release.errors import InputError
from release.layout.built import Release
from release.layout.manifest import MANIFEST, FileHash, sha256_of
from release.layout.published import read_record, record_file, some_of
from release.verifying.difference import MISSING, Difference, fault_of

_LONGEST_LINE = 1 << 16


def check_files(release: Release) -> Iterator[Difference]:
    listed = {file.path for file in release.manifest.files}
    for file in release.manifest.files:
        if fault := _fault(release.folder / file.path, file):
            yield Difference(file.path, fault)
    for path in sorted(release.folder.rglob("*")):
        name = path.relative_to(release.folder).as_posix()
        if name not in listed and name != MANIFEST and not path.is_dir() and not _is_litter(name):
            yield Difference(name, "is not in the manifest")


def check_published(release: Release) -> Iterator[Difference]:
    """A build refuses to change a published version, but a copy of another build could take its place."""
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


def blame_git(path: Path) -> str:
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
            return f"has {size} bytes, and the manifest says {listed.bytes}{blame_git(path)}"
        is_same = sha256_of(path) == listed.sha256
    except OSError as error:
        return fault_of(error)
    return None if is_same else "differs from its SHA-256 in the manifest"


def _is_litter(name: str) -> bool:
    """What git, a download or a file browser leaves. A hidden shard is not: DuckDB's patterns find it."""
    return any(part.startswith(".") for part in PurePosixPath(name).parts) and not name.endswith(".parquet")
