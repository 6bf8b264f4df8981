"""JSON whose rows may span lines: an array, or indented objects one after another, as jq prints them."""

import json
import re
from pathlib import Path
from typing import TextIO

from release.errors import InputError
from release.sources.containers.base import ROW_LIMIT, TOO_LONG, BrokenRow, Container, Rows
from release.sources.containers.json_rows import TRUNCATED, RowDecoder, ran_out, syntax_fault
from release.sources.row import Fields
from release.sources.text import open_text

CHUNK = 2**20
_VISIBLE = re.compile(r"[^ \t\n]")
_LOOKAHEAD = 3  # a number cut off after `1e-` would decode as 1


class _Window:
    """The part of a file that is being decoded."""

    def __init__(self, stream: TextIO, path: Path) -> None:
        self._stream, self._path, self._decoder = stream, path, RowDecoder()
        self._text, self._position, self._rows = "", 0, 0
        self._lines_passed = self._columns_passed = 0

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end of the file."""
        while not (match := _VISIBLE.search(self._text, self._position)):
            self._position = len(self._text)
            if not self._advance():
                return ""
        self._position = match.start()
        return match[0]

    def skip(self, character: str) -> bool:
        found = self.peek() == character
        self._position += found
        return found

    def row(self) -> Fields | BrokenRow:
        self.peek()
        while True:
            try:
                row, end = self._decoder.decode(self._text, self._position)
            except json.JSONDecodeError as error:
                if not ran_out(error):
                    raise self._fault(error) from None
                if not self._advance():
                    raise InputError(TRUNCATED, file=self._path, row=self._rows + 1) from None
                continue
            if end + _LOOKAHEAD <= len(self._text) or not self._advance():
                self._position, self._rows = end, self._rows + 1
                return row

    def unexpected(self, expected: str) -> InputError:
        if not self.peek():
            cause = "the file ends after this row, with no closing ']'; it is truncated"
            return InputError(cause, file=self._path, row=self._rows)
        return self._fault(json.JSONDecodeError(f"Expecting {expected}", self._text, self._position))

    def _advance(self) -> bool:
        """Drops what was decoded and reads on. Reads double in size, so a long row costs linear time."""
        pending = len(self._text) - self._position
        if pending > ROW_LIMIT:
            raise InputError(TOO_LONG, file=self._path, row=self._rows + 1)
        if not (chunk := self._stream.read(max(CHUNK, pending))):
            return False
        line, column = self._place(self._position)
        self._lines_passed, self._columns_passed = line - 1, column - 1
        self._text, self._position = self._text[self._position :] + chunk, 0
        return True

    def _place(self, position: int) -> tuple[int, int]:
        last_break = self._text.rfind("\n", 0, position)
        if last_break < 0:
            return self._lines_passed + 1, self._columns_passed + position + 1
        return self._lines_passed + self._text.count("\n", 0, position) + 1, position - last_break

    def _fault(self, error: json.JSONDecodeError) -> InputError:
        return InputError(syntax_fault(error, *self._place(error.pos)), file=self._path, row=self._rows + 1)


def _read_array(path: Path) -> Rows:
    with open_text(path) as stream:
        window = _Window(stream, path)
        window.skip("[")
        while not window.skip("]"):
            yield window.row()
            if not window.skip(",") and window.peek() != "]":
                raise window.unexpected("',' or ']'")
        if window.peek():
            raise window.unexpected("the end of the file after ']'")


def _read_objects(path: Path) -> Rows:
    with open_text(path) as stream:
        window = _Window(stream, path)
        while window.peek():
            yield window.row()


def _is_array(path: Path, head: str) -> bool:
    """JSON Lines whose first row is a stray list has an object after that list's line."""
    return head.startswith("[") and not re.match(r"\[[^\n{]*\]\s*\n\{", head)


def _is_objects(path: Path, head: str) -> bool:
    return re.match(r'\{[ \t]*\n\s*"', head) is not None


JSON_ARRAY = Container("a JSON array", _is_array, _read_array)
JSON_OBJECTS = Container("indented JSON objects", _is_objects, _read_objects)
