"""The command that compares two versions."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from release.cli import options as opt
from release.cli.exits import exit_codes
from release.errors import InputError


@exit_codes()
def diff(
    old: Annotated[Path, Argument(metavar="OLD", help="The earlier version, such as out/v1.0.")],
    new: Annotated[Path, Argument(metavar="NEW", help="The later one; out alone stands for its newest.")],
    as_json: opt.Json = False,
    as_notes: Annotated[bool, Option("--notes", help="Print release notes in Markdown.")] = False,
    limit: Annotated[
        int, Option(metavar="N", min=0, help="Entries listed of each kind; --json has all.")
    ] = 20,
) -> None:
    """Compare two versions: entries, verdicts, splits and speedups."""
    from release.cli.terminal import print_json, print_table, say
    from release.comparing.changes import changes
    from release.comparing.overview import notes, overview
    from release.layout.built import open_release
    from release.shapes import plain

    if as_json and as_notes:
        raise InputError("give --json or --notes, not both")
    before, after = open_release(old), open_release(new)
    if as_json:
        for change in changes(before, after):
            print_json(plain(change))
    elif as_notes:
        say(notes(before, after, limit))
    else:
        say((f"{before.manifest.version} to {after.manifest.version}", "bold"))
        for section in overview(before, after, limit):
            say("\n", (section.title, "bold underline"))
            if section.rows:
                print_table(section.columns, section.rows)
            if section.left_out:
                say(f"{section.left_out:,} more; raise --limit, or use --json.")
