"""What a publication will do, and what it did."""

from dataclasses import dataclass
from enum import StrEnum

MAIN = "main"
TIMEOUT = 120.0  # seconds of silence after which a request has failed
AGAIN = "run the same command again: it finishes the job, and makes no second commit"


class Action(StrEnum):
    ADD = "add"
    REPLACE = "replace"
    DELETE = "delete"


@dataclass(frozen=True, slots=True)
class FileChange:
    action: Action
    path: str
    bytes: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    repository: str
    version: str
    public: bool
    creates_repository: bool = False
    branch: str = MAIN
    creates_branch: bool = False
    base: str | None = None  # the new commit's parent; with no changes, the commit that holds the version
    changes: tuple[FileChange, ...] = ()
    proposes: bool = False  # the commit goes into a pull request
    pull_request: int | None = None  # the one that is open already
    tags: bool = False

    @property
    def is_idle(self) -> bool:
        return not (self.changes or self.tags)

    def lines(self) -> list[str]:
        steps = []
        if self.creates_repository:
            steps.append("create the repository")
        if self.creates_branch:
            steps.append(f"create the branch {self.branch}, because {MAIN} holds a newer version")
        if self.changes:
            steps.append(f"{self._commit_step()}:")
            steps += [f"  {each.action:<7}  {each.bytes:>13,} B  {each.path}" for each in self.changes]
        if self.tags:
            steps.append(f"tag {'that commit' if self.changes else self.base} as {self.version}")
        heading = f"Plan for {self.version} in {self.repository} ({'public' if self.public else 'private'}):"
        return [heading, *(f"  {step}" for step in steps or ["nothing to do"])]

    def _commit_step(self) -> str:
        if self.pull_request:
            return f"commit to pull request #{self.pull_request}"
        return f"open a pull request against {self.branch}" if self.proposes else f"commit to {self.branch}"


class Outcome(StrEnum):
    PLANNED = "planned"
    PUBLISHED = "published"
    PREVIEWED = "previewed"
    PROPOSED = "proposed"
    UNCHANGED = "unchanged"


@dataclass(frozen=True, slots=True)
class Publication:
    outcome: Outcome
    commit: str | None  # that holds the version; None after a dry run
    url: str
    plan: Plan
