"""All that reaches the terminal goes through here, so that a row's text is never markup or an escape."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from release.text import cell, printable

STYLES = {
    "verified": "green",
    "emulated": "cyan",
    "compiled": "blue",
    "unchecked": "yellow",
    "rejected": "red",
    "error": "red",
    "warning": "yellow",
    "info": "dim",
}

Part = str | tuple[str, str]  # text, or text and its style


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which means that a check failed


stdout = _Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = _Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def say(*parts: Part, to: Console = stdout) -> None:
    styled = [(part, "") if isinstance(part, str) else part for part in parts]
    if to.is_terminal:
        to.print(Text.assemble(*((printable(text), style) for text, style in styled)))
    else:  # many times quicker, and it leaves tabs in code alone
        print(*(printable(text) for text, _ in styled), sep="", file=to.file)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cuts nothing off to fit the terminal: an id or a figure in part is worse than a long line."""
    rows = list(rows)
    lines = [[one_line(cell(value)) for value in row] for row in (columns, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = [
        any(type(row[index]) in (int, float, Decimal) for row in rows) for index in range(len(columns))
    ]
    for number, line in enumerate(lines):
        padded = (
            " " * (width - cell_len(text)) + text if right else text + " " * (width - cell_len(text))
            for text, width, right in zip(line, widths, numeric, strict=True)
        )
        say(("  ".join(padded).rstrip(), "" if number else "bold"))


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(jsonable(value), allow_nan=False) + "\n")


def jsonable(value: object) -> object:
    """A query can give dates, decimals, blobs and NaN, none of which JSON has."""
    if isinstance(value, dict):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.hex()
    return value if value is None or isinstance(value, str | int) else str(value)
