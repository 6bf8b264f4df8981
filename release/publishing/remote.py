"""One dataset repository on the Hub."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from huggingface_hub import (
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    RepoFile,
    get_session,
    hf_hub_url,
)
from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from release.model.errors import InputError
from release.publishing.plan import Action, Plan
from release.publishing.upload import LocalFile

SMALL_BYTES = 10_000_000  # up to here the Hub may want a file in the commit's own request

_KIND = "dataset"
_NOT_OFFERED = (404, 405, 501)
_IGNORE_NOTHING = "# nothing"  # the client would silently leave out what the repository's .gitignore names


@dataclass(frozen=True, slots=True)
class State:
    public: bool
    branches: Mapping[str, str]  # to their heads
    tags: frozenset[str]


@dataclass(frozen=True, slots=True)
class Remote:
    api: HfApi
    name: str

    @property
    def url(self) -> str:
        return f"{self.api.endpoint}/datasets/{self.name}"

    def state(self) -> State | None:
        """Its visibility, branches and tags; None if this token can see no such repository."""
        try:
            info = self.api.dataset_info(self.name)
        except RepositoryNotFoundError:
            return None
        refs = self.api.list_repo_refs(self.name, repo_type=_KIND)
        heads = {branch.name: branch.target_commit for branch in refs.branches}
        return State(not info.private, heads, frozenset(tag.name for tag in refs.tags))

    def resolve(self, revision: str) -> str:
        return str(self.api.dataset_info(self.name, revision=revision).sha)

    def files(self, commit: str) -> dict[str, RepoFile]:
        listed = self.api.list_repo_tree(self.name, recursive=True, revision=commit, repo_type=_KIND)
        return {file.path: file for file in listed if isinstance(file, RepoFile)}

    def read(self, commit: str, path: str) -> bytes:
        url = hf_hub_url(self.name, path, repo_type=_KIND, revision=commit, endpoint=self.api.endpoint)
        response = get_session().get(url, headers=build_hf_headers(token=self.api.token))
        hf_raise_for_status(response)
        return response.content

    def commits_titled(self, title: str, head: str) -> list[str]:
        """The commits with this title, newest first. Merging a pull request adds its number to the title."""
        with _if_offered():
            commits = self.api.list_repo_commits(self.name, repo_type=_KIND, revision=head)
            return [commit.commit_id for commit in commits if commit.title.partition(" (#")[0] == title]
        return []

    def own_pull_request(self, title: str) -> int | None:
        with _if_offered():
            listed = self.api.get_repo_discussions(
                self.name, repo_type=_KIND, discussion_type="pull_request", discussion_status="open"
            )
            alike = [each for each in listed if each.title == title]
            user = self.api.whoami()["name"] if alike and self.api.token else None
            return next((each.num for each in alike if each.author == user), None)
        return None

    def create(self, public: bool) -> None:
        self.api.create_repo(self.name, repo_type=_KIND, private=not public)

    def create_branch(self, branch: str, commit: str | None) -> None:
        with _if_offered():
            self.api.create_branch(self.name, branch=branch, revision=commit, repo_type=_KIND)
            return
        cause = f"this Hub did not create the branch {branch}, which a version older than main's needs"
        raise InputError(f"{cause}; push that branch with git, or choose another --repo", file=self.name)

    def create_tag(self, tag: str, commit: str) -> None:
        self.api.create_tag(self.name, tag=tag, revision=commit, repo_type=_KIND)

    def commit(self, plan: Plan, files: Mapping[str, LocalFile], title: str) -> tuple[str, int | None]:
        """Commits only bytes with the expected hashes, and returns the commit and its pull request."""
        gone = [change.path for change in plan.changes if change.action is Action.DELETE]
        added = [
            _addition(change.path, files[change.path]) for change in plan.changes if change.path in files
        ]
        revision = pull_request_ref(plan.pull_request) if plan.pull_request else plan.branch
        opens = plan.proposes and not plan.pull_request
        self.api.preupload_lfs_files(
            self.name,
            added,
            repo_type=_KIND,
            revision=revision,
            create_pr=opens,
            free_memory=False,
            gitignore_content=_IGNORE_NOTHING,
        )
        for addition in added:  # the commit will name large files by these hashes, and not read them again
            files[addition.path_in_repo].expect(addition.upload_info.sha256.hex())
        made = self.api.create_commit(
            self.name,
            [*added, *map(CommitOperationDelete, gone)],
            commit_message=title,
            repo_type=_KIND,
            revision=revision,
            create_pr=opens,
            parent_commit=plan.base,
        )
        return made.oid, plan.pull_request or made.pr_num


def pull_request_ref(number: int) -> str:
    return f"refs/pr/{number}"


@contextmanager
def _if_offered() -> Iterator[None]:
    """Leaves the block if the Hub lacks a call, as a mirror or a self-hosted one may."""
    try:
        yield
    except HfHubHTTPError as error:
        if error.response.status_code not in _NOT_OFFERED:
            raise


def _addition(path: str, file: LocalFile) -> CommitOperationAdd:
    """Reads a small file now: the client would read it only as it commits, too late for a check."""
    return CommitOperationAdd(path, file.source.read_bytes() if file.bytes <= SMALL_BYTES else file.source)
