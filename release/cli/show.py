"""The command that prints one entry."""

from typing import Annotated

from typer import Argument, Option

import release
from release.cli import options as opt
from release.cli.exits import exit_codes


@exit_codes()
def show(
    out: opt.BuiltOrPublished,
    entry: Annotated[str, Argument(metavar="ENTRY", help="A name, an id or the start of an id.")],
    subset: Annotated[str | None, Option(metavar="NAME", help="Look only in this subset.")] = None,
    as_json: opt.Json = False,
) -> None:
    """Print one entry with its evidence."""
    from release.cli.showing import print_shown

    print_shown(release.show(out, entry, subset=subset), as_json)
