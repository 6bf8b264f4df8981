"""The files of one version, as the repository should hold them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from release.errors import CheckFailed
from release.layout.built import Release, open_release
from release.layout.documents import write_documents
from release.layout.manifest import GENERATOR, MANIFEST, RELEASE_FORMAT, write_json
from release.pictures.charts import CHART_FILES

PREVIEW_LIST = "preview.json"  # in a manifest's place: it tells the next publication which files are ours

_CHUNK = 1 << 20


@dataclass(frozen=True, slots=True)
class LocalFile:
    """The Hub knows a large file by its SHA-256, and a small one by its id in git."""

    source: Path
    bytes: int
    sha256: str
    blob_id: str

    def expect(self, sha256: str) -> None:
        if sha256 != self.sha256:
            raise _changed(self.source)


@dataclass(frozen=True, slots=True)
class Parcel:
    """Files by their path in the repository."""

    version: str
    preview: bool
    pages: Mapping[str, LocalFile]  # at the root
    contents: Mapping[str, LocalFile]  # in the version's folder

    @property
    def files(self) -> dict[str, LocalFile]:
        return {**self.pages, **self.contents}


def pack(release: Release, scratch: Path, repository: str, preview: bool) -> Parcel:
    """The root files are rendered again, into `scratch`, so that their snippets name the repository."""
    manifest = release.manifest
    write_documents(release, scratch, repository=repository, preview=preview)
    pages = {page.name: _hashed(page) for page in sorted(scratch.iterdir())}
    shown = {file for subset in manifest.subsets for file in (subset.statistics_file, subset.samples_file)}
    shown |= CHART_FILES  # and not their whole folder, which a subset may share
    contents = {}
    for listed in manifest.files:
        if not preview or listed.path in shown:
            contents[listed.path] = _hashed(release.folder / listed.path)
            contents[listed.path].expect(listed.sha256)
    if preview:
        files = [{"path": path} for path in contents]
        write_json(scratch / PREVIEW_LIST, {"generator": GENERATOR, "format": RELEASE_FORMAT, "files": files})
        contents[PREVIEW_LIST] = _hashed(scratch / PREVIEW_LIST)
    else:
        contents[MANIFEST] = _hashed(release.folder / MANIFEST)
        if open_release(release.folder).manifest != manifest:
            raise _changed(release.folder / MANIFEST)
    placed = {f"{manifest.version}/{path}": file for path, file in contents.items()}
    return Parcel(manifest.version, preview, pages, placed)


def _hashed(source: Path) -> LocalFile:
    size = source.stat().st_size
    sha256, blob = hashlib.sha256(), hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    with source.open("rb") as file:
        while chunk := file.read(_CHUNK):
            sha256.update(chunk)
            blob.update(chunk)
    return LocalFile(source, size, sha256.hexdigest(), blob.hexdigest())


def _changed(file: Path) -> CheckFailed:
    return CheckFailed(f"{file} changed after it was verified, and was not committed; build again")
