"""The record of one built version: its recipe, its files, and what its evidence says was run."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from release.validation.contract import Environment

MANIFEST = "manifest.json"
GENERATOR = "kernel-release"
EXPORTER = f"{GENERATOR} export"  # marks the rows and files of `release export`
RELEASE_FORMAT = 1


@dataclass(frozen=True, slots=True)
class FileHash:
    path: str  # like every path here, relative to the version's folder
    bytes: int
    sha256: str


@dataclass(frozen=True, slots=True)
class SplitFiles:
    name: str
    rows: int
    arrow_bytes: int
    files: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SubsetFiles:
    name: str
    path: str
    splits: tuple[SplitFiles, ...]

    @property
    def shards(self) -> list[str]:
        return [file for split in self.splits for file in split.files]

    @property
    def statistics_file(self) -> str:
        return f"{self.path}/{self.name}_statistics.json"

    @property
    def samples_file(self) -> str:
        return f"{self.path}/sample_entries.json"


@dataclass(frozen=True, slots=True)
class Count:
    name: str
    verdicts: int


@dataclass(frozen=True, slots=True)
class Run:
    """The verdicts that were reached under the same conditions."""

    protocol: int
    environment: Environment
    sandbox: tuple[str, ...]
    tf32: bool
    verdicts: int
    ported: int
    checks: tuple[Count, ...]
    timing_methods: tuple[Count, ...]


@dataclass(frozen=True, slots=True)
class Manifest:
    generator: str
    format: int
    version: str
    recipe: dict  # type: ignore[type-arg]  # Recipe.public(); the codec passes a bare dict through
    subsets: tuple[SubsetFiles, ...]
    runs: tuple[Run, ...]
    files: tuple[FileHash, ...]

    @property
    def shards(self) -> list[str]:
        return [shard for subset in self.subsets for shard in subset.shards]


def hash_files(folder: Path) -> tuple[FileHash, ...]:
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return tuple(FileHash(name, path.stat().st_size, sha256_of(path)) for name, path in sorted(files.items()))


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_json(path: Path, value: object) -> None:
    with path.open("xb") as file:
        file.write(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False).encode() + b"\n")
