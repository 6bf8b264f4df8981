"""Finding and opening the versions in a built release."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from release.model.errors import InputError, require_known
from release.model.hub import is_on_hub
from release.store.manifest import GENERATOR, MANIFEST, RELEASE_FORMAT, Manifest, SubsetFiles
from release.validation.contract import DecodeError, from_json


class NewerFormat(InputError):
    """A release that is not damaged, but too new for this program."""


@dataclass(frozen=True, slots=True)
class Release:
    """One built version."""

    folder: Path
    manifest: Manifest

    def parquet_files(self) -> list[Path]:
        return [self.folder / shard for shard in self.manifest.shards]


def open_release(path: Path) -> Release:
    """Opens a version's folder, or the newest version under a release's root."""
    if is_on_hub(path):
        raise InputError(
            "only audit and show read from the Hub; download the repository, and give its folder"
        )
    if not path.is_dir():
        raise InputError("no such folder; `release build` makes one", file=path)
    found = [path] if _our_manifest(path) else version_folders(path)
    if not (found and (manifest := manifest_in((found[-1] / MANIFEST).read_bytes(), found[-1] / MANIFEST))):
        raise InputError("holds no built release; give the folder that `release build` wrote", file=path)
    return Release(found[-1], manifest)


def version_folders(root: Path) -> list[Path]:
    """The versions under a root, oldest first. A copy under another name, such as v0.2.bak, is none."""
    found = [path for path in root.iterdir() if (_our_manifest(path) or {}).get("version") == path.name]
    return sorted(found, key=lambda path: version_order(path.name))


def version_order(version: str) -> tuple[object, ...]:
    """A sort key that gives v0.9, v0.10-rc1, v0.10, v0.10.1."""
    match = re.fullmatch(r"[vV]?([0-9]+(?:\.[0-9]+)*)(.*)", version)
    numbers, suffix = (tuple(map(int, match[1].split("."))), match[2]) if match else ((), version)
    is_preview = bool(re.match(r"[-._]?(a|b|rc|alpha|beta|dev|pre|preview)(?![a-z])", suffix.lower()))
    parts = [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", suffix))]
    return numbers, not is_preview, parts, version


def manifest_in(text: bytes, file: object) -> Manifest | None:
    """Decodes a manifest; None if the text is some other program's."""
    if not (record := _our_record(text, file)):
        return None
    if isinstance(version := record.get("format"), int) and version > RELEASE_FORMAT:
        raise NewerFormat(f"format {version} is newer than this program's; upgrade {GENERATOR}", file=file)
    try:
        return from_json(Manifest, record)
    except DecodeError as error:
        raise InputError(str(error), file=file) from None


def _our_manifest(folder: Path) -> dict[str, Any] | None:
    try:
        return _our_record((folder / MANIFEST).read_bytes(), folder / MANIFEST)
    except OSError:
        return None


def _our_record(text: bytes, file: object) -> dict[str, Any] | None:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        if f'"generator": "{GENERATOR}"'.encode() in text:
            raise InputError(
                "is damaged; restore it, or delete its folder and build again", file=file
            ) from None
        return None
    return record if isinstance(record, dict) and record.get("generator") == GENERATOR else None


def subsets_named(release: Release, names: Sequence[str]) -> list[SubsetFiles]:
    """The subsets with these names, or all of them where there are no names."""
    subsets = release.manifest.subsets
    require_known("subset", names, [subset.name for subset in subsets])
    return [subset for subset in subsets if not names or subset.name in names]
