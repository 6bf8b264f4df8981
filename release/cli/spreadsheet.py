"""CSV whose text stays text in a spreadsheet: a cell that would not gets an apostrophe in front."""

import csv
import json
import re
import sys
from decimal import Decimal

from release.audit.database import Table
from release.cli.terminal import jsonable
from release.text import printable

_FORMULA = re.compile(r"\s*[-=+@\uff0d\uff1d\uff0b\uff20]|[\t\n']")
_CONSTANT = re.compile(r"true|false|#[a-z0-9/]+[!?]?", re.IGNORECASE)
# The only letters in a number, date or time: 12e345, 2026-01-01T10:00Z, 3 pm, MARCH1.
_WORDS_OF_VALUES = re.compile(r"[etz]|[ap]m?|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*")


def print_csv(table: Table) -> None:
    # Quoted throughout, so that a spreadsheet that splits at semicolons finds no cell inside a text.
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(as_text, table.columns))
    writer.writerows(map(_cell, row) for row in table.rows)


def as_text(text: str) -> str:
    text = printable(text)
    is_taken_for_more = _FORMULA.match(text) or _CONSTANT.fullmatch(text.strip()) or _looks_numeric(text)
    return f"'{text}" if is_taken_for_more else text


def _looks_numeric(text: str) -> bool:
    if re.match(r"[a-zA-Z]\d", text):  # p90 is a name: in a value, a lone letter follows a digit
        return False
    words = (match[0].lower() for match in re.finditer(r"[^\W\d]+", text))
    return all(map(_WORDS_OF_VALUES.fullmatch, words)) and re.search(r"\d", text) is not None


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float | Decimal):
        return value
    plain = jsonable(value)
    return as_text(plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False))
