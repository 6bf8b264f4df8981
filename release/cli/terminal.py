"""All that is printed goes through here, so that a row's text is never markup, an escape or a formula."""

import csv
import functools
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from release.model.text import cell, printable
from release.validation.contract import to_json

if TYPE_CHECKING:
    from rich.console import Console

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

_FORMULA = re.compile(r"\s*[-=+@\uff0d\uff1d\uff0b\uff20]|[\t\n']")
_CONSTANT = re.compile(r"true|false|#[a-z0-9/]+[!?]?", re.IGNORECASE)
# The only letters in a number, date or time: 12e345, 2026-01-01T10:00Z, 3 pm, MARCH1.
_WORDS_OF_VALUES = re.compile(r"[etz]|[ap]m?|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*")


@functools.cache
def console(stderr: bool = False) -> "Console":
    from rich.console import Console  # not at the top, so that --help is quick

    class Raising(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with 1, which means that a check failed

    return Raising(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=stderr)


def say(*parts: Part, stderr: bool = False) -> None:
    from rich.text import Text

    styled = [(part, "") if isinstance(part, str) else part for part in parts]
    if (to := console(stderr)).is_terminal:
        to.print(Text.assemble(*((printable(text), style) for text, style in styled)))
    else:  # many times quicker, and it leaves tabs in code alone
        print(*(printable(text) for text, _ in styled), sep="", file=to.file)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints aligned columns, and cuts nothing off: part of an id is worse than a long line."""
    from rich.cells import cell_len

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
    """Converts records, and the dates, decimals, blobs and NaN that a query can give, to JSON values."""
    if isinstance(value, dict):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.hex()
    if value is None or isinstance(value, str | int):
        return value
    return jsonable(to_json(value)) if is_dataclass(value) else str(value)


def print_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints CSV whose text stays text in a spreadsheet, with an apostrophe in front where need be."""
    # Quoted throughout, so that a spreadsheet that splits at semicolons finds no cell inside a text.
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(as_text, columns))
    writer.writerows(map(_csv_cell, row) for row in rows)


def as_text(text: str) -> str:
    text = printable(text)
    is_taken_for_more = _FORMULA.match(text) or _CONSTANT.fullmatch(text.strip()) or _looks_numeric(text)
    return f"'{text}" if is_taken_for_more else text


def _looks_numeric(text: str) -> bool:
    if re.match(r"[a-zA-Z]\d", text):  # p90 is a name: in a value, a lone letter follows a digit
        return False
    words = (match[0].lower() for match in re.finditer(r"[^\W\d]+", text))
    return all(map(_WORDS_OF_VALUES.fullmatch, words)) and re.search(r"\d", text) is not None


def _csv_cell(value: object) -> object:
    if value is None or isinstance(value, int | float | Decimal):
        return value
    plain = jsonable(value)
    return as_text(plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False))
