"""A version's files against its manifest."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from release.layout.built import Release
from release.layout.manifest import MANIFEST, FileHash, sha256_of
from release.verifying.difference import MISSING, Difference, fault_of


def check_files(release: Release) -> Iterator[Difference]:
    listed = {file.path for file in release.manifest.files}
    for file in release.manifest.files:
        if fault := _fault(release.folder / file.path, file):
            yield Difference(file.path, fault)
    for path in sorted(release.folder.rglob("*")):
        name = path.relative_to(release.folder).as_posix()
        if name not in listed and name != MANIFEST and not path.is_dir() and not _is_litter(name):
            yield Difference(name, "is not in the manifest")


def is_inside(name: str) -> bool:
    return name.isprintable() and not {"", ".", ".."} & {*name.split("/")}


def _fault(path: Path, listed: FileHash) -> str | None:
    try:
        if not path.is_file():
            return MISSING
        if (size := path.stat().st_size) != listed.bytes:
            return f"has {size} bytes, and the manifest says {listed.bytes}"
        is_same = sha256_of(path) == listed.sha256
    except OSError as error:
        return fault_of(error)
    return None if is_same else "differs from its SHA-256 in the manifest"


def _is_litter(name: str) -> bool:
    """What git, a download or a file browser leaves. A hidden shard is not: DuckDB's patterns find it."""
    return any(part.startswith(".") for part in PurePosixPath(name).parts) and not name.endswith(".parquet")
