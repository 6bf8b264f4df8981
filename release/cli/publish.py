"""The command that puts a version on the Hub."""

from typing import Annotated

from typer import Option

from release.cli import options as opt
from release.cli.exits import exit_codes
from release.publishing.plan import AGAIN, TIMEOUT, Outcome

_REPORTS = {
    Outcome.PLANNED: "This was a dry run: nothing was sent.",
    Outcome.PUBLISHED: "Published {version}: {url}",
    Outcome.PREVIEWED: "Published a preview of {version}, with no tag: {url}",
    Outcome.PROPOSED: "Proposed {version}: {url}",
    Outcome.UNCHANGED: "Nothing to do, {version} is there already: {url}",
}


@exit_codes(f"Interrupted; {AGAIN}.")
def publish(
    out: opt.Built,
    repo: Annotated[
        str | None, Option(metavar="OWNER/NAME", help="The dataset.  [default: the recipe's repository]")
    ] = None,
    public: Annotated[
        bool, Option("--public", help="Create it public, or confirm that it is. Otherwise it is private.")
    ] = False,
    create_pr: Annotated[
        bool, Option("--create-pr", help="Open a pull request. Once it is merged, run again to tag.")
    ] = False,
    preview: Annotated[
        bool, Option("--preview", help="Upload only the card, statistics and samples, with no tag.")
    ] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace others' files that are in the way, such as a README.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Verify and print the plan; write nothing.")] = False,
    timeout: Annotated[
        float, Option(metavar="SECONDS", help="How long a request may stay silent.")
    ] = TIMEOUT,
    as_json: opt.Json = False,
) -> None:
    """Upload a version to the Hub in one commit, and tag it.

    Log in first, with `hf auth login` or HF_TOKEN. If it is cut short, run it again.
    """
    from release.cli.bars import Notes
    from release.cli.terminal import print_json, say
    from release.publishing import procedure
    from release.validation.contract import to_json

    done = procedure.publish(
        out,
        repo,
        public=public,
        create_pr=create_pr,
        preview=preview,
        overwrite=overwrite,
        dry_run=dry_run,
        timeout=timeout,
        progress=Notes(),
    )
    if as_json:
        print_json(to_json(done))
        return
    if dry_run:
        say("\n".join(done.plan.lines()))
    say(_REPORTS[done.outcome].format(version=done.plan.version, url=done.url))
    if done.outcome is Outcome.PROPOSED and not preview:
        say("Once it is merged, run the same command again to tag the version.")
