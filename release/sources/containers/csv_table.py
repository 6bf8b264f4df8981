"""CSV and TSV. Every cell stays text: its format knows what it should hold."""

import csv
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from release.errors import InputError
from release.sources.containers.base import ROW_LIMIT, TOO_LONG, BrokenRow, Container, Rows
from release.sources.containers.csv_header import Header, find_header
from release.sources.containers.json_rows import TRUNCATED
from release.sources.text import open_text
from release.sources.values import GROUPED, DecimalComma
from release.sources.wording import describe

_WITH_COMMA = re.compile(r"[+-]?\d+,\d+(?:[eE][+-]?\d+)?")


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
        """Files joined with `cat` repeat their header."""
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
    if (header := find_header(path)) is None:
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
    """`1,234` is a fraction in a column that also holds `0,5` or `1,25`."""
    with open_text(path) as stream:
        return {
            index
            for record in _Records(stream, header, path)
            for index, cell in enumerate(record.cells or ())
            if _WITH_COMMA.fullmatch(cell) and not GROUPED.fullmatch(cell)
        }


CSV = Container("CSV or TSV with a header", lambda path, head: bool(head and find_header(path)), _read)
