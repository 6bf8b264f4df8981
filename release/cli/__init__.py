"""The `release` command."""

import io
import os
import sys

from release.cli.commands import app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="release")
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            # Python would try again on its way out, and print what went wrong.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
