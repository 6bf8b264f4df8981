"""JSON Lines. A broken line spoils one row, unless it shows that the file was cut short."""

import json
import re
from pathlib import Path

from release.errors import InputError
from release.sources.containers.base import ROW_LIMIT, TOO_LONG, BrokenRow, Container, Rows
from release.sources.containers.json_rows import TRUNCATED, RowDecoder, ran_out, syntax_fault
from release.sources.row import Fields
from release.sources.text import open_text

_PADDING = " \t\n\ufeff"  # files joined with `cat` keep their byte-order marks


def _recognises(path: Path, head: str) -> bool:
    return head.startswith("{") or ("\0" not in head and re.search(r'^\{\s*"', head, re.M) is not None)


def _read(path: Path) -> Rows:
    decoder, row_number = RowDecoder(), 0
    with open_text(path) as stream:
        for line_number, line in enumerate(iter(lambda: stream.readline(ROW_LIMIT + 1), ""), 1):
            if len(line) > ROW_LIMIT:
                raise InputError(TOO_LONG, file=path, row=row_number + 1)
            if not (text := line.strip(_PADDING)):
                continue
            row_number += 1
            try:
                yield _row(decoder, text)
            except json.JSONDecodeError as error:
                cause = syntax_fault(error, line_number, error.colno + line.index(text[0]))
                if not line.endswith("\n") and text.startswith("{") and ran_out(error):
                    raise InputError(TRUNCATED, file=path, row=row_number) from None
                yield BrokenRow(text, cause)


def _row(decoder: RowDecoder, text: str) -> Fields | BrokenRow:
    row, end = decoder.decode(text, 0)
    if text[end:].strip() not in ("", ","):
        raise json.JSONDecodeError("More text follows the row", text, end)
    return row


JSON_LINES = Container("JSON Lines", _recognises, _read)
