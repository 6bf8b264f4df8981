"""Showing and storing untrusted values: on a terminal, in messages, in Parquet and as JSON."""

import re
from collections.abc import Sequence
from typing import Any

# Controls but tab and newline, the overrides of writing direction, and lone surrogates
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_NAMED = 3


def printable(text: str) -> str:
    """Spells out the characters that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value))
    return str(value)


def storable(text: str) -> str:
    """Escapes lone surrogates as `\\udXXX`. Inside JSON text, that reads back as the same value."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unicode_fault(text: str) -> str | None:
    """Why Parquet cannot hold this text, if it cannot."""
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError as error:
        point, line = ord(text[error.start]), text.count("\n", 0, error.start) + 1
        if 0xDC80 <= point <= 0xDCFF:
            return f"its line {line} has the byte 0x{point - 0xDC00:02X}; save the file as UTF-8"
        return f"its line {line} has the lone surrogate U+{point:04X}, which is not a character"
    return None


def comma_separated(names: str | Sequence[str]) -> tuple[str, ...]:
    """One name, several, or several with commas between them."""
    texts = [names] if isinstance(names, str) else names
    return tuple(name.strip() for text in texts for name in text.split(","))


def some_of(paths: Sequence[str]) -> str:
    return ", ".join(paths[:_NAMED]) + (f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else "")


def without_nulls(value: Any) -> Any:
    """A JSON value with the null fields of its objects left out, at any depth."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value
