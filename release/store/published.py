"""Remembering which versions were published, so that a build cannot change one unnoticed."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from release.model.errors import CheckFailed, InputError, file_errors
from release.model.text import some_of
from release.store.atomic import replacing_own_file
from release.store.manifest import GENERATOR, MANIFEST, FileHash, json_bytes
from release.store.versions import Release
from release.validation.contract import digest, from_json, to_json

RECORD_FORMAT = 1
NEW_VERSION = "a published version does not change, so give the recipe a new `version` and build that"


@dataclass(frozen=True, slots=True)
class Published:
    format: int
    repository: str
    commit: str
    manifest_digest: str
    files: tuple[FileHash, ...]

    def differing(self, release: Release) -> list[str]:
        return sorted({file.path for file in {*self.files} ^ {*release.manifest.files}})


def record_publication(
    out: Path, release: Release, repository: str, commit: str, on_failure: Callable[[str], None]
) -> None:
    """Writes the record of a publication. The caller holds the lock of `out`."""
    record = Published(RECORD_FORMAT, repository, commit, digest(release.manifest), release.manifest.files)
    file = record_file(out, release)
    try:
        with file_errors(), replacing_own_file(file, Path.is_file) as draft:
            draft.write(json_bytes(to_json(record)))
    except InputError as error:
        on_failure(f"Could not write {file} ({error.cause}), so builds will not know of this publication.")


def refuse_change(out: Path, built: Release) -> None:
    file = record_file(out, built)
    if not file.exists() or (record := read_record(file)).manifest_digest == digest(built.manifest):
        return
    raise CheckFailed(
        f"{built.manifest.version} was published to {record.repository}, and this build would change "
        f"{some_of(record.differing(built) or [MANIFEST])} (new evidence or an upgraded program is enough); "
        f"{NEW_VERSION}. If its tag has been withdrawn, delete {file}"
    )


def record_file(out: Path, release: Release) -> Path:
    """The record's path: a dot file, which builds leave alone."""
    return out / f".published-{release.manifest.version}.json"


def read_record(file: Path) -> Published:
    try:
        record = json.loads(file.read_bytes())
        found = record.get("format") if isinstance(record, dict) else None
        if isinstance(found, int) and found > RECORD_FORMAT:
            raise InputError(f"format {found} is newer than this program's; upgrade {GENERATOR}", file=file)
        return from_json(Published, record)
    except ValueError:
        raise InputError("is damaged; `release publish` writes it again", file=file) from None
