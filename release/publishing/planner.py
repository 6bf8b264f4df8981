"""Decides what is left to do, from what the repository holds now. Nothing here writes."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from posixpath import basename, dirname

from release.building.pages.card import split_card
from release.building.pages.documents import PAGES
from release.model.errors import CheckFailed, InputError
from release.model.text import some_of
from release.publishing.plan import MAIN, Action, FileChange, Plan
from release.publishing.remote import Remote, State, pull_request_ref
from release.publishing.upload import PREVIEW_LIST, LocalFile, Upload
from release.store.manifest import CARD, GENERATOR, LICENSE_TEXT, MANIFEST, NOTICE
from release.store.published import NEW_VERSION
from release.store.versions import version_order


class Snapshot:
    """What a repository holds at one commit, and which of it we wrote."""

    def __init__(self, remote: Remote, commit: str | None) -> None:
        """Lists the files at a commit. Without one, the repository is yet to be made."""
        self.commit, self._remote = commit, remote
        self._files = remote.files(commit) if commit else {}

    def differing(self, wanted: Mapping[str, LocalFile]) -> list[str]:
        return [path for path, file in wanted.items() if not self._holds(path, file)]

    def versions(self) -> list[str]:
        """The versions that are here in full, oldest first."""
        return sorted(
            (dirname(path) for path in self._lists if basename(path) == MANIFEST), key=version_order
        )

    def newer_than(self, version: str) -> list[str]:
        return [other for other in self.versions() if version_order(other) > version_order(version)]

    def changes(self, upload: Upload) -> tuple[FileChange, ...]:
        """What to upload and delete. Newer versions go, as tools read a tree's newest version."""
        wanted = upload.files
        stale = self._written(upload.version, *self.newer_than(upload.version)) | self._strays(upload)
        stale |= {page for page in (*PAGES, LICENSE_TEXT) if page not in wanted and self._is_our_page(page)}
        uploads = [
            FileChange(Action.REPLACE if path in self._files else Action.ADD, path, wanted[path].bytes)
            for path in self.differing(wanted)
        ]
        deletions = [
            FileChange(Action.DELETE, path, self._files[path].size) for path in stale - wanted.keys()
        ]
        return tuple(sorted([*uploads, *deletions], key=lambda change: change.path))

    def foreign(self, upload: Upload, changes: Iterable[FileChange]) -> list[str]:
        """The files of someone else's that `changes` would replace or delete."""
        ours = self._written(upload.version, *self.newer_than(upload.version))
        touched = (change.path for change in changes if change.action is not Action.ADD)
        return [path for path in touched if path not in ours and not self._is_our_page(path)]

    def _holds(self, path: str, file: LocalFile) -> bool:
        if not (held := self._files.get(path)):
            return False
        return held.lfs.sha256 == file.sha256 if held.lfs else held.blob_id == file.blob_id

    def _written(self, *versions: str) -> set[str]:
        lists = (paths for path, paths in self._lists.items() if dirname(path) in versions)
        return {path for paths in lists for path in paths if path in self._files}

    def _strays(self, upload: Upload) -> set[str]:
        """Parquet files beside the version's shards, which a query's `*.parquet` would take for its rows."""
        folders = {dirname(path) for path in upload.contents if path.endswith(".parquet")}
        return {path for path in self._files if path.endswith(".parquet") and dirname(path) in folders}

    def _is_our_page(self, path: str) -> bool:
        """Whether we may replace this root file: it has our notice, or is a copy of ours or an empty card."""
        if path == LICENSE_TEXT and path in self._files:
            texts = (f"{dirname(each)}/{LICENSE_TEXT}" for each in self._lists)
            return any(
                self._files[text].blob_id == self._files[path].blob_id
                for text in texts
                if text in self._files
            )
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


@dataclass(frozen=True, slots=True)
class Planner:
    remote: Remote
    upload: Upload
    public: bool
    create_pr: bool
    overwrite: bool

    def plan(self) -> Plan:
        idle = Plan(repository=self.remote.name, version=self.upload.version, public=self.public)
        if not (state := self.remote.state()):
            return self._committing(replace(idle, creates_repository=True), Snapshot(self.remote, None))
        self._refuse_unfit(state)
        if self.upload.version in state.tags:
            return replace(idle, base=self._tagged_commit())
        head = Snapshot(self.remote, state.branches[MAIN])
        if self.upload.preview and (versions := head.versions()):
            raise self._no_preview(versions[-1])
        if not (landed := self._landed(head, MAIN)) and head.newer_than(self.upload.version):
            # One card cannot serve two versions: the newest keeps main, and this one gets its own branch.
            branch = f"release-{self.upload.version}"
            idle = replace(idle, branch=branch, creates_branch=branch not in state.branches)
            if not idle.creates_branch:
                head = Snapshot(self.remote, state.branches[branch])
                landed = self._landed(head, branch)
        if landed:
            return replace(idle, base=landed, tags=not self.upload.preview)
        return self._committing(idle, head)

    def title(self, branch: str) -> str:
        verb = "Preview" if self.upload.preview else "Publish"
        return f"{verb} {self.upload.version}" + ("" if branch == MAIN else f" on {branch}")

    def _refuse_unfit(self, state: State) -> None:
        name, version = self.remote.name, self.upload.version
        if state.public and not self.public:
            raise InputError("is public, so anyone could read this version; add --public to go on", file=name)
        if self.public and not state.public:
            advice = f"leave out --public, or make it public at {self.remote.url}/settings"
            raise InputError(f"is private, and --public would expose all its history; {advice}", file=name)
        if MAIN not in state.branches:
            raise InputError(f"has no branch {MAIN}; create one", file=name)
        if version in state.branches:
            cause = f"has a branch {version}, which the version's tag could not be told from; rename either"
            raise InputError(cause, file=name)

    def _tagged_commit(self) -> str | None:
        """The version's tagged commit, if its data is the same. Root files may be worded differently."""
        version = self.upload.version
        if self.upload.preview:
            raise self._no_preview(version)
        tagged = Snapshot(self.remote, self.remote.resolve(version))
        if differing := tagged.differing(self.upload.contents):
            where = f"{self.remote.name} already has the tag {version}"
            raise CheckFailed(f"{where}, with other content in {some_of(differing)}; {NEW_VERSION}")
        return tagged.commit

    def _no_preview(self, version: str) -> InputError:
        cause = f"holds {version} in full, and a preview's card would hide its rows"
        return InputError(f"{cause}; give the preview another --repo", file=self.remote.name)

    def _landed(self, head: Snapshot, branch: str) -> str | None:
        """The commit that an earlier run or a merge made, even if others have come after it."""
        if head.differing(self.upload.contents):
            return None
        if not self.upload.preview:
            for commit in self.remote.commits_titled(self.title(branch), str(head.commit)):
                if not Snapshot(self.remote, commit).changes(self.upload):
                    return commit
        return None if head.changes(self.upload) else head.commit

    def _committing(self, plan: Plan, head: Snapshot) -> Plan:
        if not self.create_pr:
            changes = head.changes(self.upload)
            if not self.overwrite and (foreign := head.foreign(self.upload, changes)):
                cause = f"this would replace or delete {some_of(foreign)}, which kernel-release did not write"
                advice = "add --overwrite, or --create-pr to review the change first"
                raise InputError(f"{cause}; {advice}", file=self.remote.name)
            return replace(plan, base=head.commit, changes=changes, tags=not self.upload.preview)
        number = self.remote.own_pull_request(self.title(plan.branch)) if head.commit else None
        if number:
            head = Snapshot(self.remote, self.remote.resolve(pull_request_ref(number)))
        changes = head.changes(self.upload)
        return replace(plan, base=head.commit, changes=changes, proposes=True, pull_request=number)
