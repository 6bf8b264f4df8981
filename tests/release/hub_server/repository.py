"""What the Hub keeps of one dataset."""

import hashlib
from dataclasses import dataclass, field

from tests.release.hub_server.messages import Refusal

LFS_SUFFIXES = (".parquet", ".png", ".gz", ".zst")
LFS_BYTES = 10_000_000


@dataclass
class PullRequest:
    title: str
    author: str
    target: str
    base: str
    status: str = "open"


@dataclass
class Repository:
    commits: dict = field(default_factory=dict)  # hash -> {path: content}
    branches: dict = field(default_factory=dict)  # with each pull request's refs/pr/N
    tags: dict = field(default_factory=dict)
    token: str | None = None  # makes it private, and lets its bearer read
    private: bool = False
    parents: dict = field(default_factory=dict)
    titles: dict = field(default_factory=dict)
    pull_requests: dict = field(default_factory=dict)  # by number
    objects: dict = field(default_factory=dict)  # uploaded LFS content, by its SHA-256

    @property
    def is_private(self):
        return self.private or bool(self.token)

    def commit(self, changes, branch="main", title="Update"):
        """A content of None deletes its file."""
        parent = self.branches.get(branch)
        files = {**self.commits.get(parent, {}), **changes}
        commit = hashlib.sha1(repr((parent, title, sorted(changes.items()))).encode()).hexdigest()
        self.commits[commit] = {path: content for path, content in files.items() if content is not None}
        self.parents[commit], self.titles[commit], self.branches[branch] = parent, title, commit
        return commit

    def resolve(self, revision):
        commit = self.branches.get(revision) or self.tags.get(revision) or revision
        if commit not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return commit

    def files(self, revision="main"):
        return self.commits[self.resolve(revision)]

    def history(self, revision="main"):
        """Newest first."""
        commits = [self.resolve(revision)]
        while parent := self.parents[commits[-1]]:
            commits.append(parent)
        return commits

    def open_pull_request(self, title, author, target, base):
        number = len(self.pull_requests) + 1
        self.pull_requests[number] = PullRequest(title, author, target, base)
        self.branches[f"refs/pr/{number}"] = base
        return number

    def merge(self, number):
        """Squashes, so the commit on the target is a new one."""
        request = self.pull_requests[number]
        old, new = self.files(request.base), self.files(f"refs/pr/{number}")
        request.status = "merged"
        changes = {path: new.get(path) for path in old.keys() | new.keys() if old.get(path) != new.get(path)}
        return self.commit(changes, request.target, f"{request.title} (#{number})")


def is_lfs(path, size):
    return size > 0 and (path.endswith(LFS_SUFFIXES) or size > LFS_BYTES)


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


def object_id(path, content):
    return hashlib.sha256(content).hexdigest() if is_lfs(path, len(content)) else blob_id(content)


def describe(path, content):
    """As in a listing, where the `oid` of an LFS file is its pointer's."""
    item = {"type": "file", "path": path, "size": len(content), "oid": object_id(path, content)}
    if not is_lfs(path, len(content)):
        return item
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{item['oid']}\nsize {len(content)}\n"
    lfs = {"oid": item["oid"], "size": len(content), "pointerSize": len(pointer)}
    return item | {"oid": blob_id(pointer.encode()), "lfs": lfs}
