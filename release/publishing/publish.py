"""`release publish`: verify, plan, commit, check, tag. Each attempt starts from what the repository holds."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path

from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from release.inspecting.verify.versions import verify
from release.model.errors import CheckFailed, InputError, Location, file_errors
from release.model.progress import Progress
from release.model.text import some_of
from release.publishing.connection import LOG_IN, connected, with_retries
from release.publishing.plan import TIMEOUT, Outcome, Plan, Publication
from release.publishing.planner import Planner, Snapshot
from release.publishing.remote import Remote
from release.publishing.upload import check_card, prepare_upload
from release.store.atomic import locked
from release.store.manifest import CARD
from release.store.published import record_publication
from release.store.versions import Release, open_release

_SILENT = Progress()


def publish(
    out: Location,
    repository: str | None = None,
    *,
    public: bool = False,
    create_pr: bool = False,
    preview: bool = False,
    overwrite: bool = False,
    dry_run: bool = False,
    timeout: float = TIMEOUT,
    progress: Progress = _SILENT,
) -> Publication:
    """Uploads a version in one commit, and tags it. Stopped and started again, it finishes the job."""
    if not 0 < timeout < math.inf:
        raise InputError("--timeout must be a number above 0")
    with file_errors(), connected(timeout) as api, tempfile.TemporaryDirectory() as scratch:
        root = open_release(Path(out)).folder.resolve().parent
        with locked(root, lambda: progress.note(f"Waiting for a build or publication of {root}.")):
            release = _verified(Path(out))
            remote = Remote(api, _repository_name(release, repository))
            upload = prepare_upload(release, Path(scratch), remote.name, preview)
            check_card(upload.pages[CARD].source.read_text(encoding="utf-8"), upload.files)
            if not api.token:
                if not dry_run:
                    raise InputError(f"there is no Hub token; {LOG_IN}")
                progress.note("There is no Hub token, so a private repository looks like a missing one.")
            planner = Planner(remote, upload, public, create_pr, overwrite)
            plan = with_retries(planner.plan, api, remote.name, progress)
            if dry_run:
                return Publication(Outcome.PLANNED, None, remote.url, plan)
            if not plan.is_idle:
                progress.note("\n".join(plan.lines()))
            fresh = [plan]  # only the first attempt may rely on it
            done = with_retries(
                lambda: _carry_out(fresh.pop() if fresh else planner.plan(), planner),
                api,
                remote.name,
                progress,
            )
            if not (done.proposes or preview):
                record_publication(root, release, remote.name, str(done.base), progress.note)
            return _publication(plan, done, planner)


def _verified(out: Path) -> Release:
    release = open_release(out)
    if differences := verify(out):
        advice = "build it again, and move away any file that is not in the manifest, which a build keeps"
        heading = f"{out} is not as it was built, and nothing was sent; {advice}:"
        raise CheckFailed("\n  ".join([heading, *map(str, differences)]))
    version = release.manifest.version
    if ".." in version or version.endswith(".lock"):
        raise InputError(f"git allows no tag named {version}; give the recipe another version", file=out)
    return release


def _repository_name(release: Release, given: str | None) -> str:
    name: str | None = release.manifest.recipe.get("repository") if given is None else given
    if name is None:
        raise InputError("name the dataset with --repo OWNER/NAME, or with `repository` in the recipe")
    if name.count("/") != 1:
        raise InputError("is not of the form OWNER/NAME", file=f"--repo {name}")
    try:
        validate_repo_id(name)
    except HFValidationError as error:
        raise InputError(str(error), file="--repo") from None
    return name


def _carry_out(plan: Plan, planner: Planner) -> Plan:
    """Commits and tags. Returns the plan with the commit and pull request that now hold the version."""
    remote, upload = planner.remote, planner.upload
    if plan.creates_repository:
        remote.create(plan.public)
        if (plan := planner.plan()).creates_repository:
            raise InputError("was created, but the token may not read it; use one that may", file=remote.name)
    if plan.creates_branch:
        remote.create_branch(plan.branch, plan.base)
    if plan.changes:
        commit, pull_request = remote.commit(plan, upload.files, planner.title(plan.branch))
        if wrong := [change.path for change in Snapshot(remote, commit).changes(upload)]:
            cause = f"commit {commit} of {remote.name} differs from what was sent in {some_of(wrong)}"
            raise CheckFailed(f"{cause}, and was not tagged; run the same command again to replace it")
        plan = replace(plan, base=commit, pull_request=pull_request)
    if plan.tags:
        remote.create_tag(plan.version, str(plan.base))
    return plan


def _publication(plan: Plan, done: Plan, planner: Planner) -> Publication:
    url = planner.remote.url
    if done.proposes:
        return Publication(Outcome.PROPOSED, done.base, f"{url}/discussions/{done.pull_request}", plan)
    if planner.upload.preview:
        outcome = Outcome.PREVIEWED
    else:
        outcome, url = Outcome.PUBLISHED, f"{url}/tree/{plan.version}"
    return Publication(Outcome.UNCHANGED if plan.is_idle else outcome, done.base, url, plan)
