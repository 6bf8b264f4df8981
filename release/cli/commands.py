"""The table of commands. Each imports what it needs when it runs, so that --help is quick."""

from typing import Annotated

import typer

from release.cli.audit import audit
from release.cli.diff import diff
from release.cli.doctor import doctor
from release.cli.export import export
from release.cli.ground import ground
from release.cli.help_page import Command
from release.cli.init import init
from release.cli.judging import build, check, validate
from release.cli.publish import publish
from release.cli.report import report
from release.cli.show import show
from release.cli.verify import verify

COMMANDS = (init, build, validate, check, show, audit, verify, diff, report, export, publish, ground, doctor)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # rich's help pages take longer to import than all the rest
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"kernel-release {version('kernel-release')}")
        raise typer.Exit


@app.callback()
def _introduction(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Build versioned GPU-kernel datasets in which every verdict and speedup is backed by evidence.

    \b
    From a file of kernels to a dataset in out/:
      release init v1.0 --from kernels.jsonl
      release build v1.0
      release audit out
    """


for command in COMMANDS:
    app.command(cls=Command)(command)
