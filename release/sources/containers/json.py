"""JSON as a source: an array, indented objects one after another as jq prints them, or JSON Lines."""

import json
import re
from pathlib import Path
from typing import Any, TextIO

from release.model.errors import InputError
from release.sources.containers.base import ROW_LIMIT, TOO_LONG, TRUNCATED, BrokenRow, Container, Rows
from release.sources.containers.unpacking import open_text
from release.sources.row import TOO_DEEP, Fields, is_too_deep

_UNFINISHED_TOKEN = re.compile(r"[\w\\.+-]{0,12}")  # such as `fal`, `1e-` or `\u00`
CHUNK = 2**20
_VISIBLE = re.compile(r"[^ \t\n]")
_LOOKAHEAD = 3  # a number cut off after `1e-` would decode as 1

_PADDING = " \t\n\ufeff"  # files joined with `cat` keep their byte-order marks


class RowDecoder:
    def __init__(self) -> None:
        self._decoder = json.JSONDecoder(object_pairs_hook=self._object)
        self._repeated: str | None = None

    def decode(self, text: str, start: int) -> tuple[Fields | BrokenRow, int]:
        """The row at `start` and where it ends. Raises JSONDecodeError where that end is unknown."""
        self._repeated = None
        try:
            value, end = self._decoder.raw_decode(text, start)
        except json.JSONDecodeError:
            raise
        except RecursionError:
            raise json.JSONDecodeError(f"the value {TOO_DEEP}", text, start) from None
        except ValueError:
            raise json.JSONDecodeError("the value holds a number with too many digits", text, start) from None
        if not isinstance(value, dict):
            return BrokenRow(text[start:end], "is not a JSON object"), end
        if self._repeated is not None:
            return BrokenRow(text[start:end], "appears twice, with different values", self._repeated), end
        if is_too_deep(value):
            return BrokenRow(text[start:end], TOO_DEEP), end
        return value, end

    def _object(self, pairs: list[tuple[str, Any]]) -> Fields:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            self._repeated = next((key for key, value in pairs if fields[key] != value), self._repeated)
        return fields


def _ran_out(error: json.JSONDecodeError) -> bool:
    """Whether more text could have made the value whole."""
    return error.msg.startswith("Unterminated") or bool(_UNFINISHED_TOKEN.fullmatch(error.doc, error.pos))


def _syntax_fault(error: json.JSONDecodeError, line: int, column: int) -> str:
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"is not valid JSON at line {line}, column {column}: {cause[0].lower()}{cause[1:]}"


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
                if not _ran_out(error):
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
        return InputError(_syntax_fault(error, *self._place(error.pos)), file=self._path, row=self._rows + 1)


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
    """Whether it is one array, and not JSON Lines whose first row is a stray list."""
    return head.startswith("[") and not re.match(r"\[[^\n{]*\]\s*\n\{", head)


def _is_objects(path: Path, head: str) -> bool:
    return re.match(r'\{[ \t]*\n\s*"', head) is not None


JSON_ARRAY = Container("a JSON array", _is_array, _read_array)
JSON_OBJECTS = Container("indented JSON objects", _is_objects, _read_objects)


def _is_lines(path: Path, head: str) -> bool:
    return head.startswith("{") or ("\0" not in head and re.search(r'^\{\s*"', head, re.M) is not None)


def _read_lines(path: Path) -> Rows:
    decoder, row_number = RowDecoder(), 0
    with open_text(path) as stream:
        for line_number, line in enumerate(iter(lambda: stream.readline(ROW_LIMIT + 1), ""), 1):
            if len(line) > ROW_LIMIT:
                raise InputError(TOO_LONG, file=path, row=row_number + 1)
            if not (text := line.strip(_PADDING)):
                continue
            row_number += 1
            try:
                yield _line_row(decoder, text)
            except json.JSONDecodeError as error:
                cause = _syntax_fault(error, line_number, error.colno + line.index(text[0]))
                if not line.endswith("\n") and text.startswith("{") and _ran_out(error):
                    raise InputError(TRUNCATED, file=path, row=row_number) from None
                yield BrokenRow(text, cause)


def _line_row(decoder: RowDecoder, text: str) -> Fields | BrokenRow:
    row, end = decoder.decode(text, 0)
    if text[end:].strip() not in ("", ","):
        raise json.JSONDecodeError("More text follows the row", text, end)
    return row


JSON_LINES = Container("JSON Lines", _is_lines, _read_lines)
