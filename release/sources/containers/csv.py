"""CSV and TSV, with a header that may lie below title rows. Cells stay text, for their format to parse."""

import csv
import functools
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from release.model.errors import InputError, describe
from release.sources.containers.base import ROW_LIMIT, TOO_LONG, TRUNCATED, BrokenRow, Container, Rows
from release.sources.containers.unpacking import open_text
from release.sources.values import GROUPED, DecimalComma

_DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS, _SAMPLE_RECORDS = 2**18, 50
_LONGEST_NAME, _MOST_WORDS = 100, 5
_NOT_A_NAME = re.compile(r"[\x00-\x1f{}]")
_LETTER = re.compile(r"[^\W\d_]")
_JSON_BELOW_A_REMARK = re.compile(r"\s*(?:(?:#|//|```).*\n)+\s*[\[{]")
_ONE_COLUMN = re.compile(r'\s*"?[^\W\d][\w .-]*"?\n+"')

_WITH_COMMA = re.compile(r"[+-]?\d+,\d+(?:[eE][+-]?\d+)?")


@dataclass(frozen=True, slots=True)
class Header:
    delimiter: str
    line: int  # where it starts, from 1
    names: list[str]


def _find_header(path: Path) -> Header | None:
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
    wordlike = sum(bool(_LETTER.search(name)) and name.count(" ") < _MOST_WORDS for name in names)
    return 2 * wordlike > len(names)


@dataclass(frozen=True, slots=True)
class _Record:
    cells: list[str] | None  # None where a quotation mark is out of place
    line: int
    lines: list[str]


class _Records:
    """The records below the header, each with its own text."""

    def __init__(self, stream: TextIO, header: Header, path: Path) -> None:
        self._stream, self._header, self._path = stream, header, path
        self._lines: list[str] = []
        self._size = self.count = 0
        self._is_at_end = False

    def __iter__(self) -> Iterator[_Record]:
        header, line = self._header, self._header.line + 1
        for _ in range(header.line):
            padded = f"{header.delimiter} " in self._stream.readline()
        reader = csv.reader(self._feed(), delimiter=header.delimiter, skipinitialspace=padded, strict=True)
        while True:
            self._lines, self._size = [], 0
            try:
                cells: list[str] | None = next(reader)
            except StopIteration:
                return
            except csv.Error:
                if self._is_at_end:
                    cause = f"the file ends inside a quoted cell of the row that starts on line {line}"
                    raise self._fault(f"{cause}; it is truncated, or a quotation mark is missing") from None
                cells = None
            if cells is None or not self._is_filler(cells):
                self.count += 1
                yield _Record(cells, line, self._lines)
            line += len(self._lines)

    def _is_filler(self, cells: list[str]) -> bool:
        """Whether a record is blank or the header again, as in files joined with `cat`."""
        names = self._header.names
        is_header = cells[1:] == names[1:] and cells[:1] and cells[0].strip('\ufeff"') == names[0]
        return bool(is_header) or not any(cell and not cell.isspace() for cell in cells)

    def _feed(self) -> Iterator[str]:
        while line := self._stream.readline(ROW_LIMIT + 1):
            self._size += len(line)
            if self._size > ROW_LIMIT:
                raise self._fault(TOO_LONG)
            self._lines.append(line)
            yield line
        self._is_at_end = True

    def _fault(self, cause: str) -> InputError:
        return InputError(cause, file=self._path, row=self.count + 1)


def _read(path: Path) -> Rows:
    if (header := _find_header(path)) is None:
        raise InputError("changed while it was being read", file=path)
    names = _names(header, path)
    needed = max(number for number, name in enumerate(header.names, 1) if name.strip())
    unnamed = [name for name, written in zip(names, header.names, strict=True) if not written.strip()]
    decimal_columns = functools.cache(lambda: _decimal_comma_columns(path, header))
    with open_text(path) as stream:
        for number, record in enumerate(_Records(stream, header, path), 1):
            cells, place = record.cells, f"starts on line {record.line} and has"
            if cells is None:
                yield _broken(record, f"{place} text after a closing quotation mark; write one inside as two")
            elif len(cells) < needed and not record.lines[-1].endswith("\n"):
                raise InputError(TRUNCATED, file=path, row=number)
            elif len(cells) < needed or any(map(str.strip, cells[len(names) :])):
                yield _broken(record, f"{place} {len(cells)} cells, but the header has {len(names)}")
            else:
                for index, cell in enumerate(cells):
                    if GROUPED.fullmatch(cell) and index in decimal_columns():
                        cells[index] = DecimalComma(cell)
                row = zip(names, cells, strict=False)
                yield {name: cell for name, cell in row if cell or name not in unnamed}


def _names(header: Header, path: Path) -> list[str]:
    names = [name.strip() or f"column {number}" for number, name in enumerate(header.names, 1)]
    for name in (name for name in names if names.count(name) > 1):
        cause = f"its header, on line {header.line}, has two columns called {describe(name)}; rename one"
        raise InputError(cause, file=path)
    return names


def _broken(record: _Record, cause: str) -> BrokenRow:
    return BrokenRow("".join(record.lines).removesuffix("\n"), cause)


def _decimal_comma_columns(path: Path, header: Header) -> set[int]:
    """The columns in which `1,234` is a fraction, since they also hold the like of `0,5` or `1,25`."""
    with open_text(path) as stream:
        return {
            index
            for record in _Records(stream, header, path)
            for index, cell in enumerate(record.cells or ())
            if _WITH_COMMA.fullmatch(cell) and not GROUPED.fullmatch(cell)
        }


CSV = Container("CSV or TSV with a header", lambda path, head: bool(_find_header(path)), _read)
