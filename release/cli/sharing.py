"""The commands that hand a release on: export and publish."""

from pathlib import Path
from typing import Annotated

from typer import Option

import release
from release.cli.options import Built, Json, Subsets, exit_codes
from release.cli.terminal import print_json, print_table, say
from release.publishing.plan import AGAIN, TIMEOUT, Outcome

_REPORTS = {
    Outcome.PLANNED: "This was a dry run: nothing was sent.",
    Outcome.PUBLISHED: "Published {version}: {url}",
    Outcome.PREVIEWED: "Published a preview of {version}, with no tag: {url}",
    Outcome.PROPOSED: "Proposed {version}: {url}",
    Outcome.UNCHANGED: "Nothing to do, {version} is there already: {url}",
}


@exit_codes()
def export(
    out: Built,
    format: Annotated[
        str,
        Option(
            "--format",
            metavar="FORMAT",
            help="verl, chat, preference, correctness, repair, kernelbench or amd.",
        ),
    ],
    to: Annotated[
        Path,
        Option(
            "--out",
            metavar="PATH",
            help="What to write. verl: a .parquet file; amd: .json; kernelbench: a folder; "
            "the others: .parquet or .jsonl.",
        ),
    ],
    statuses: Annotated[
        list[str] | None,
        Option(
            "--status",
            metavar="STATUS,...",
            help="Only these of verified, emulated, compiled, unchecked and rejected.  "
            "[default: all but rejected]",
        ),
    ] = None,
    levels: Annotated[
        list[str] | None, Option("--level", metavar="LEVEL,...", help="Only these levels, such as L1,L2.")
    ] = None,
    subsets: Subsets = None,
    splits: Annotated[
        list[str] | None, Option("--split", metavar="NAME,...", help="Only these splits.  [default: train]")
    ] = None,
    min_speedup: Annotated[
        float | None, Option(metavar="RATIO", help="Only kernels with at least this measured speedup.")
    ] = None,
    where: Annotated[
        str | None, Option(metavar="SQL", help="Only entries whose columns meet this DuckDB condition.")
    ] = None,
    best: Annotated[bool, Option("--best", help="Only the best entry for each task and language.")] = False,
    reasoning: Annotated[
        bool, Option("--reasoning", help="chat, preference, correctness: open answers with their reasoning.")
    ] = False,
    pairs_per_task: Annotated[
        int | None, Option(metavar="N", help="The most pairs or repairs from one task.  [default: 4]")
    ] = None,
    template: Annotated[
        Path | None,
        Option(metavar="FILE", help="Your own prompt, in Jinja, such as: {{ task }} {{ requirement }}"),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the file, or the exported folder, even if it was edited.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write a release's entries for a trainer or an evaluator."""

    exported = release.export(
        out,
        format,
        to,
        statuses=statuses or (),
        levels=levels or (),
        subsets=subsets or (),
        splits=splits or (),
        min_speedup=min_speedup,
        best=best,
        reasoning=reasoning,
        pairs_per_task=pairs_per_task,
        where=where,
        template=template,
        overwrite=overwrite,
    )
    if as_json:
        print_json(exported)
        return
    unit = ("file" if to.is_dir() else "row") + ("" if exported.rows == 1 else "s")
    used = ", ".join(f"{count:,} {status}" for status, count in exported.used.items())
    say((f"Wrote {to}", "bold"), f": {exported.rows:,} {unit}. Entries used: {used}.")
    if exported.left_out:
        print_table(["left out", "why"], [(count, why) for why, count in exported.left_out.items()])


@exit_codes(f"Interrupted; {AGAIN}.")
def publish(
    out: Built,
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
    as_json: Json = False,
) -> None:
    """Upload a version to the Hub in one commit, and tag it.

    Log in first, with `hf auth login` or HF_TOKEN. If it is cut short, run it again.
    """
    from release.cli.progress import Notes

    done = release.publish(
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
        print_json(done)
        return
    if dry_run:
        say("\n".join(done.plan.lines()))
    say(_REPORTS[done.outcome].format(version=done.plan.version, url=done.url))
    if done.outcome is Outcome.PROPOSED and not preview:
        say("Once it is merged, run the same command again to tag the version.")
