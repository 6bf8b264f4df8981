"""The `release` command."""

import gc
import io
import os
import sys

from release.cli.commands import app


def main() -> None:
    gc.set_threshold(50_000)  # rows make many short-lived objects and few cycles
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
