"""The command that checks QA entries against a library's checkout."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

import release
from release.cli import options as opt
from release.cli.exits import CHECK_FAILED, exit_codes


@exit_codes()
def ground(
    out: opt.Built,
    checkout: Annotated[Path, Argument(metavar="CHECKOUT", help="A source tree of rocBLAS or rocSOLVER.")],
    as_json: opt.Json = False,
) -> None:
    """Check the QA entries that cite a library against its checkout.

    Exits with 1 if one differs.
    """
    from release.cli.terminal import one_line, print_json, say
    from release.validation.contract import to_json

    results = release.ground(out, checkout)
    differing = [each for each in results if each.difference]
    if as_json:
        for each in results:
            print_json(to_json(each))
    else:
        for each in differing:
            say(one_line(f"{each.id[:12]}  {each.name}  {each.file or ''}: {each.difference}"))
        hashed = sum(each.hashed for each in results)
        say(f"Checked {len(results)} entries, {hashed} by the hash of their lines: {len(differing)} differ.")
    if differing:
        raise Exit(CHECK_FAILED)
