"""The command that says what this machine can judge."""

from typing import Annotated

from typer import Option

import release
from release.cli import options as opt
from release.cli.exits import exit_codes


@exit_codes()
def doctor(
    targets: Annotated[
        list[str] | None,
        Option(
            "--target", metavar="ARCH,...", help="GPUs to try compiling for.  [default: gfx942,gfx950,sm_90]"
        ),
    ] = None,
    as_json: opt.Json = False,
) -> None:
    """Say what this machine can judge, and what it lacks."""
    from release.cli.terminal import one_line, print_json, say
    from release.validation.contract import to_json

    found = release.doctor(targets or ())
    width = max(len(each.name) for each in found)
    for each in found:
        if as_json:
            print_json(to_json(each))
            continue
        answer = ("yes", "green") if each.available else ("no ", "yellow")
        say(f"{each.name:<{width}}  ", answer, f"  {one_line(each.detail)}")
        if each.remedy:
            say((f"{'':<{width}}       get: {each.remedy}", "dim"))
