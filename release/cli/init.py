"""The command that writes a recipe."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import release
from release.cli.exits import exit_codes
from release.errors import InputError


@exit_codes()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The recipe's folder; its name is the version.")],
    sources: Annotated[
        list[Path],
        Option(
            "--from",
            metavar="SOURCE...",
            help="Files, folders, archives, quoted globs or hf:// addresses. Each becomes a subset.",
        ),
    ],
    more_sources: Annotated[list[Path] | None, Argument(metavar="SOURCE", hidden=True)] = None,
    license: Annotated[str | None, Option(metavar="ID", help="An SPDX id, such as MIT.")] = None,
) -> None:
    """Write a commented recipe for some sources.

    Formats are detected. For a layout of your own, it guesses what each column holds.
    """
    from release.cli.terminal import say

    if folder.is_file():
        raise InputError(
            "is a file; the recipe's folder comes first, as in `release init v1.0 --from SOURCE...`",
            file=folder,
        )
    recipe = release.init(folder, [*sources, *(more_sources or ())], license=license)
    say(f"Wrote {recipe}. Next: release build {shlex.quote(str(folder))}")
