"""The command that writes a release in other formats."""

from pathlib import Path
from typing import Annotated

from typer import Option

from release.cli import options as opt
from release.cli.exits import exit_codes


@exit_codes()
def export(
    out: opt.Built,
    format: Annotated[
        str, Option("--format", metavar="FORMAT", help="verl, chat, preference, kernelbench or amd.")
    ],
    to: Annotated[
        Path,
        Option(
            "--out",
            metavar="PATH",
            help="What to write. verl: a .parquet file; chat and preference: .parquet or .jsonl; "
            "amd: .json; kernelbench: a folder.",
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
    subsets: opt.Subsets = None,
    splits: Annotated[
        list[str] | None, Option("--split", metavar="NAME,...", help="Only these splits.  [default: train]")
    ] = None,
    min_speedup: Annotated[
        float | None, Option(metavar="RATIO", help="Only kernels with at least this measured speedup.")
    ] = None,
    best: Annotated[bool, Option("--best", help="Only the best entry for each task and language.")] = False,
    reasoning: Annotated[
        bool, Option("--reasoning", help="chat, preference: open answers with their reasoning.")
    ] = False,
    pairs_per_task: Annotated[
        int | None, Option(metavar="N", help="preference: the most pairs from one task.  [default: 4]")
    ] = None,
    as_json: opt.Json = False,
) -> None:
    """Write a release's entries for a trainer or an evaluator."""
    from release.cli.terminal import print_json, print_table, say
    from release.exporting import operations
    from release.shapes import plain

    exported = operations.export(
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
    )
    if as_json:
        print_json(plain(exported))
        return
    unit = ("file" if to.is_dir() else "row") + ("" if exported.rows == 1 else "s")
    used = ", ".join(f"{count:,} {status}" for status, count in exported.used.items())
    say((f"Wrote {to}", "bold"), f": {exported.rows:,} {unit}. Entries used: {used}.")
    if exported.left_out:
        print_table(["left out", "why"], [(count, why) for why, count in exported.left_out.items()])
