"""Bytes to text, in whichever Unicode encoding a file was saved."""

import codecs
import io
from pathlib import Path
from typing import TextIO

from release.errors import InputError
from release.sources.compression import open_bytes

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Without a mark, the zero bytes of the first two characters tell.
_ZEROS: dict[tuple[bool, ...], str] = {
    (False, True, False, True): "utf-16-le",
    (True, False, True, False): "utf-16-be",
}


def open_text(path: Path) -> TextIO:
    """Bytes that are not UTF-8 become lone surrogates, so that they spoil one row and not the file."""
    stream = open_bytes(path)
    start = stream.peek(4)[:4]
    marked = next((encoding for mark, encoding in _MARKS.items() if start.startswith(mark)), None)
    if wide := marked or _ZEROS.get(tuple(byte == 0 for byte in start)):
        return io.TextIOWrapper(stream, wide, errors="surrogatepass")
    return io.TextIOWrapper(stream, "utf-8-sig", errors="surrogateescape")


def read_text(path: Path) -> str:
    try:
        with open_text(path) as stream:
            text = stream.read()
    except UnicodeError as error:
        raise InputError(f"cannot be decoded: {error}", file=path) from None
    if fault := unicode_fault(text):
        raise InputError(fault, file=path)
    return text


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
