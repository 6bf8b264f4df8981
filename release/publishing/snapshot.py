"""What a repository holds at one commit, and which of it we wrote."""

import json
from collections.abc import Mapping
from functools import cached_property
from posixpath import basename, dirname

from release.layout.built import version_order
from release.layout.card import split_card
from release.layout.documents import PAGES
from release.layout.edition import CARD, NOTICE
from release.layout.manifest import GENERATOR, MANIFEST
from release.publishing.parcel import PREVIEW_LIST, LocalFile, Parcel
from release.publishing.plan import Action, FileChange
from release.publishing.remote import Remote


class Snapshot:
    def __init__(self, remote: Remote, commit: str | None) -> None:
        """Without a commit, it is that of a repository yet to be made."""
        self.commit, self._remote = commit, remote
        self._files = remote.files(commit) if commit else {}

    def differing(self, wanted: Mapping[str, LocalFile]) -> list[str]:
        return [path for path, file in wanted.items() if not self._holds(path, file)]

    def versions(self) -> list[str]:
        """Those that are here in full, oldest first."""
        return sorted(
            (dirname(path) for path in self._lists if basename(path) == MANIFEST), key=version_order
        )

    def newer_than(self, version: str) -> list[str]:
        return [other for other in self.versions() if version_order(other) > version_order(version)]

    def changes(self, parcel: Parcel) -> tuple[FileChange, ...]:
        """Newer versions go too, because tools take a tree's newest version for the one that is meant."""
        wanted = parcel.files
        stale = self._written(parcel.version, *self.newer_than(parcel.version)) | self._strays(parcel)
        stale |= {page for page in PAGES if page not in wanted and self._is_our_page(page)}
        uploads = [
            FileChange(Action.REPLACE if path in self._files else Action.ADD, path, wanted[path].bytes)
            for path in self.differing(wanted)
        ]
        deletions = [
            FileChange(Action.DELETE, path, self._files[path].size) for path in stale - wanted.keys()
        ]
        return tuple(sorted([*uploads, *deletions], key=lambda change: change.path))

    def foreign(self, parcel: Parcel) -> list[str]:
        """The files of someone else's that `changes` would replace or delete."""
        ours = self._written(parcel.version, *self.newer_than(parcel.version))
        touched = (change.path for change in self.changes(parcel) if change.action is not Action.ADD)
        return [path for path in touched if path not in ours and not self._is_our_page(path)]

    def _holds(self, path: str, file: LocalFile) -> bool:
        if not (held := self._files.get(path)):
            return False
        return held.lfs.sha256 == file.sha256 if held.lfs else held.blob_id == file.blob_id

    def _written(self, *versions: str) -> set[str]:
        lists = (paths for path, paths in self._lists.items() if dirname(path) in versions)
        return {path for paths in lists for path in paths if path in self._files}

    def _strays(self, parcel: Parcel) -> set[str]:
        """Parquet files beside the version's shards, which a query's `*.parquet` would take for its rows."""
        folders = {dirname(path) for path in parcel.contents if path.endswith(".parquet")}
        return {path for path in self._files if path.endswith(".parquet") and dirname(path) in folders}

    def _is_our_page(self, path: str) -> bool:
        """A card with no text counts: the Hub's form for a new dataset leaves one."""
        if path not in PAGES or path not in self._files:
            return False
        text = self._read(path).decode(errors="replace")
        return NOTICE in text or (path == CARD and not split_card(text)[1].strip())

    @cached_property
    def _lists(self) -> dict[str, list[str]]:
        """Each manifest or preview's list of ours, with the paths that it names and its own."""
        lists = {}
        for path in self._files:
            if path.count("/") == 1 and basename(path) in (MANIFEST, PREVIEW_LIST):
                try:
                    record = json.loads(self._read(path))
                    if record["generator"] == GENERATOR:
                        lists[path] = [path, *(f"{dirname(path)}/{file['path']}" for file in record["files"])]
                except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
                    continue  # someone else's file of that name
        return lists

    def _read(self, path: str) -> bytes:
        return self._remote.read(str(self.commit), path)
