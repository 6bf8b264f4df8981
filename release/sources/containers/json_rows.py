"""One JSON value as a row."""

import json
import re
from typing import Any

from release.sources.containers.base import BrokenRow
from release.sources.nesting import TOO_DEEP, is_too_deep
from release.sources.row import Fields

TRUNCATED = "the file ends before this row does; it is truncated"
_UNFINISHED_TOKEN = re.compile(r"[\w\\.+-]{0,12}")  # such as `fal`, `1e-` or `\u00`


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


def ran_out(error: json.JSONDecodeError) -> bool:
    """Whether more text could have made the value whole."""
    return error.msg.startswith("Unterminated") or bool(_UNFINISHED_TOKEN.fullmatch(error.doc, error.pos))


def syntax_fault(error: json.JSONDecodeError, line: int, column: int) -> str:
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"is not valid JSON at line {line}, column {column}: {cause[0].lower()}{cause[1:]}"
