"""Finds a table's delimiter, and its header among any title rows."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from release.sources.containers.base import ROW_LIMIT
from release.sources.text import open_text

_DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS, _SAMPLE_RECORDS = 2**18, 50
_LONGEST_NAME, _MOST_WORDS = 100, 5
_NOT_A_NAME = re.compile(r"[\x00-\x1f{}]")
_LETTER = re.compile(r"[^\W\d_]")
_JSON_BELOW_A_REMARK = re.compile(r"\s*(?:(?:#|//|```).*\n)+\s*[\[{]")
_ONE_COLUMN = re.compile(r'\s*"?[^\W\d][\w .-]*"?\n+"')


@dataclass(frozen=True, slots=True)
class Header:
    delimiter: str
    line: int  # where it starts, from 1
    names: list[str]


def find_header(path: Path) -> Header | None:
    csv.field_size_limit(max(csv.field_size_limit(), ROW_LIMIT))
    with open_text(path) as stream:
        sample = stream.read(_SAMPLE_CHARACTERS)
    if "\0" in sample.lstrip().partition("\n")[0]:
        return None
    if _JSON_BELOW_A_REMARK.match(sample):
        return None
    if _ONE_COLUMN.match(sample):
        line, names = _records(sample, ",")[0]
        return Header(",", line, names)
    found = filter(None, (_header(sample, delimiter) for delimiter in _DELIMITERS))
    # A table can sit in another's cell, but then it starts later.
    return min(found, key=lambda each: (not each[0], each[1].line, -len(each[1].names)), default=(0, None))[1]


def _header(sample: str, delimiter: str) -> tuple[bool, Header] | None:
    """The first line of names that is as wide as most rows below it, and whether there was such a line."""
    records = _records(sample, delimiter)
    doubtful: list[Header] = []
    for index, (line, cells) in enumerate(records):
        if any("\n" in cell or len(cell) > 10 * _LONGEST_NAME for cell in cells) and len(cells) > 1:
            break  # a row of data: no header comes after one
        if not _are_names(cells):
            continue
        header, below = Header(delimiter, line, cells), [row for _, row in records[index + 1 :]]
        filled = sum(map(bool, map(str.strip, cells)))
        fitting = sum(_used(cells) <= len(row) and _used(row) <= len(cells) for row in below)
        if fitting and 2 * fitting >= len(below) and 2 * filled > max(map(_used, below)):
            return True, header
        if fitting or not index or len(below) < 2:
            doubtful.append(header)
    return (False, max(doubtful, key=lambda header: _used(header.names))) if doubtful else None


def _records(sample: str, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
    records, line = [], 1
    for cells in islice(reader, _SAMPLE_RECORDS):
        if _used(cells):
            records.append((line, cells))
        line = reader.line_num + 1
    return records


def _used(cells: list[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _are_names(cells: list[str]) -> bool:
    names = [cell.strip() for cell in cells if cell.strip()]
    if len(names) < 2 or any(len(name) > _LONGEST_NAME or _NOT_A_NAME.search(name) for name in names):
        return False
    return 2 * sum(bool(_LETTER.search(name)) and name.count(" ") < _MOST_WORDS for name in names) > len(
        names
    )
