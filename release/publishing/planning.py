"""Deciding, from what the repository holds now, what is left to do. Nothing here writes."""

from dataclasses import dataclass, replace

from release.errors import CheckFailed, InputError
from release.layout.published import NEW_VERSION, some_of
from release.publishing.parcel import Parcel
from release.publishing.plan import MAIN, Plan
from release.publishing.remote import Remote, State, pull_request_ref
from release.publishing.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Planner:
    remote: Remote
    parcel: Parcel
    public: bool
    create_pr: bool
    overwrite: bool

    def plan(self) -> Plan:
        idle = Plan(repository=self.remote.name, version=self.parcel.version, public=self.public)
        if not (state := self.remote.state()):
            return self._committing(replace(idle, creates_repository=True), Snapshot(self.remote, None))
        self._refuse_unfit(state)
        if self.parcel.version in state.tags:
            return replace(idle, base=self._tagged_commit())
        head = Snapshot(self.remote, state.branches[MAIN])
        if self.parcel.preview and (versions := head.versions()):
            raise self._no_preview(versions[-1])
        if not (landed := self._landed(head, MAIN)) and head.newer_than(self.parcel.version):
            # One card cannot serve two versions: the newest keeps main, and this one gets its own branch.
            branch = f"release-{self.parcel.version}"
            idle = replace(idle, branch=branch, creates_branch=branch not in state.branches)
            if not idle.creates_branch:
                head = Snapshot(self.remote, state.branches[branch])
                landed = self._landed(head, branch)
        if landed:
            return replace(idle, base=landed, tags=not self.parcel.preview)
        return self._committing(idle, head)

    def title(self, branch: str) -> str:
        verb = "Preview" if self.parcel.preview else "Publish"
        return f"{verb} {self.parcel.version}" + ("" if branch == MAIN else f" on {branch}")

    def _refuse_unfit(self, state: State) -> None:
        name, version = self.remote.name, self.parcel.version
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
        """The root files are not compared: a later kernel-release may word them differently."""
        version = self.parcel.version
        if self.parcel.preview:
            raise self._no_preview(version)
        tagged = Snapshot(self.remote, self.remote.resolve(version))
        if differing := tagged.differing(self.parcel.contents):
            where = f"{self.remote.name} already has the tag {version}"
            raise CheckFailed(f"{where}, with other content in {some_of(differing)}; {NEW_VERSION}")
        return tagged.commit

    def _no_preview(self, version: str) -> InputError:
        cause = f"holds {version} in full, and a preview's card would hide its rows"
        return InputError(f"{cause}; give the preview another --repo", file=self.remote.name)

    def _landed(self, head: Snapshot, branch: str) -> str | None:
        """The commit that an earlier run or a merge made, even if others have come after it."""
        if head.differing(self.parcel.contents):
            return None
        if not self.parcel.preview:
            for commit in self.remote.commits_titled(self.title(branch), str(head.commit)):
                if not Snapshot(self.remote, commit).changes(self.parcel):
                    return commit
        return None if head.changes(self.parcel) else head.commit

    def _committing(self, plan: Plan, head: Snapshot) -> Plan:
        if not self.create_pr:
            if not self.overwrite and (foreign := head.foreign(self.parcel)):
                cause = f"this would replace or delete {some_of(foreign)}, which kernel-release did not write"
                advice = "add --overwrite, or --create-pr to review the change first"
                raise InputError(f"{cause}; {advice}", file=self.remote.name)
            return replace(
                plan, base=head.commit, changes=head.changes(self.parcel), tags=not self.parcel.preview
            )
        number = self.remote.own_pull_request(self.title(plan.branch)) if head.commit else None
        if number:
            head = Snapshot(self.remote, self.remote.resolve(pull_request_ref(number)))
        changes = head.changes(self.parcel)
        return replace(plan, base=head.commit, changes=changes, proposes=True, pull_request=number)
