"""The files of one version as the repository should hold them, and what the Hub requires of their card."""

import glob
import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from release.building.charts import CHART_FILES
from release.building.pages.card import split_card
from release.building.pages.documents import write_documents
from release.model.errors import CheckFailed
from release.store.manifest import GENERATOR, LICENSE_TEXT, MANIFEST, RELEASE_FORMAT, write_json
from release.store.versions import Release, open_release

PREVIEW_LIST = "preview.json"  # in a manifest's place: it tells the next publication which files are ours
_CHUNK = 1 << 20


@dataclass(frozen=True, slots=True)
class LocalFile:
    """A file to upload. The Hub knows a large one by its SHA-256, and a small one by its id in git."""

    source: Path
    bytes: int
    sha256: str
    blob_id: str

    def expect(self, sha256: str) -> None:
        if sha256 != self.sha256:
            raise _changed(self.source)


@dataclass(frozen=True, slots=True)
class Upload:
    """One version's files, by their path in the repository."""

    version: str
    preview: bool
    pages: Mapping[str, LocalFile]  # at the root
    contents: Mapping[str, LocalFile]  # in the version's folder

    @property
    def files(self) -> dict[str, LocalFile]:
        return {**self.pages, **self.contents}


def prepare_upload(release: Release, scratch: Path, repository: str, preview: bool) -> Upload:
    """Hashes the files. The root ones are rendered again, so that their snippets name the repository."""
    manifest = release.manifest
    write_documents(release, scratch, repository=repository, preview=preview)
    pages = {page.name: _hashed(page) for page in sorted(scratch.iterdir())}
    shown = {file for subset in manifest.subsets for file in (subset.statistics_file, subset.samples_file)}
    shown |= {*CHART_FILES, LICENSE_TEXT}  # and not their whole folder, which a subset may share
    contents = {}
    for listed in manifest.files:
        if not preview or listed.path in shown:
            contents[listed.path] = _hashed(release.folder / listed.path)
            contents[listed.path].expect(listed.sha256)
    if LICENSE_TEXT in contents:  # the Hub looks for it at the root
        pages[LICENSE_TEXT] = contents[LICENSE_TEXT]
    if preview:
        files = [{"path": path} for path in contents]
        write_json(scratch / PREVIEW_LIST, {"generator": GENERATOR, "format": RELEASE_FORMAT, "files": files})
        contents[PREVIEW_LIST] = _hashed(scratch / PREVIEW_LIST)
    else:
        contents[MANIFEST] = _hashed(release.folder / MANIFEST)
        if open_release(release.folder).manifest != manifest:
            raise _changed(release.folder / MANIFEST)
    placed = {f"{manifest.version}/{path}": file for path, file in contents.items()}
    return Upload(manifest.version, preview, pages, placed)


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


def check_card(text: str, paths: Collection[str]) -> None:
    """Checks a card and the `paths` that go with it, which the Hub itself does only at a commit."""
    try:
        header = yaml.safe_load(split_card(text)[0]) or {}
        faults = [*_license_faults(header, paths), *_config_faults(header, paths)]
    except yaml.YAMLError as error:
        faults = [f"its header is not YAML: {error}"]
    if faults:
        raise CheckFailed("\n  ".join(["the card would not work on the Hub, and nothing was sent:", *faults]))


def _license_faults(header: dict[str, Any], paths: Collection[str]) -> Iterator[str]:
    license, name, link = (str(header.get(key, "")) for key in ("license", "license_name", "license_link"))
    for text in (license, name) if license == "other" else (license,):
        if not re.fullmatch(r"[a-z0-9.+-]+", text):
            yield f"the licence {text!r} is not a lower-case id; set `license` in the recipe"
    if license == "other" and not link.startswith("https://") and link not in paths:
        yield f"{link!r} is neither an https address nor a file beside the recipe; set `license_link`"


def _config_faults(header: dict[str, Any], paths: Collection[str]) -> Iterator[str]:
    patterns = set(map(glob.escape, paths))
    if not (configs := header.get("configs", ())):
        yield "it lists no configs"
    for config in configs:
        name = config["config_name"]
        if not isinstance(name, str) or re.search(r"[<>:/\\|?*]", name):
            yield f"{name!r} cannot be the name of a config"
        for files in config["data_files"]:
            split = files["split"]
            if not isinstance(split, str) or split == "all" or not re.fullmatch(r"\w+(\.\w+)*", split):
                yield f"{split!r} cannot be the name of a split"
            yield from (f"{path} is named and not uploaded" for path in files["path"] if path not in patterns)
