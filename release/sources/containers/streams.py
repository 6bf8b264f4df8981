"""Opens a file as bytes or as text, with any compression taken off as it is read."""

import bz2
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from release.model.errors import InputError
from release.model.text import unicode_fault

FREE_EXPANSION = 256 * 2**20  # bytes; small files of like rows compress far better than large ones
EXPANSION_RATIO = 500


def _zstd(packed: BinaryIO) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(packed, "zstd")


_CODECS: dict[str, tuple[bytes, Callable[[BinaryIO], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _zstd),  # pzstd starts with a frame to skip
    "bzip2": (rb"BZh[1-9](?:1AY&SY|\x17rE8P)", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}


def open_bytes(path: Path) -> io.BufferedReader:
    """Opens a file, decompressing it as it is read. Only an uncompressed file's stream can seek."""
    stream = path.open("rb")
    start = stream.peek(10)
    for codec, (magic, _) in _CODECS.items():
        if re.match(magic, start):
            return io.BufferedReader(_Decompressing(stream, codec, path), 2**16)
    return stream


def first_bytes(path: Path, count: int) -> bytes:
    with open_bytes(path) as stream:
        return stream.read(count)


def check_expansion(expanded: int, packed: int, path: Path) -> None:
    if expanded > FREE_EXPANSION + EXPANSION_RATIO * packed:
        limit = f"{FREE_EXPANSION >> 20} MiB plus {EXPANSION_RATIO} times its own size"
        raise InputError(f"expands beyond the limit of {limit}; if you trust it, unpack it first", file=path)


class _Decompressing(io.RawIOBase):
    def __init__(self, packed: BinaryIO, codec: str, path: Path) -> None:
        self._packed, self._codec, self._path = packed, codec, path
        self._stream, self._expanded = _CODECS[codec][1](packed), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            chunk = self._stream.read(len(buffer))
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            cause = f"its {self._codec} data is truncated or damaged: {error}"
            raise InputError(cause, file=self._path) from None
        self._expanded += len(chunk)
        check_expansion(self._expanded, self._packed.tell(), self._path)
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def close(self) -> None:
        self._stream.close()
        self._packed.close()
        super().close()


def open_text(path: Path) -> TextIO:
    """Opens UTF-8, UTF-16 or UTF-32. Invalid bytes become lone surrogates, which spoil only their row."""
    stream = open_bytes(path)
    encoding = json.detect_encoding(stream.peek(4)[:4])
    return io.TextIOWrapper(stream, encoding, "surrogateescape" if "utf-8" in encoding else "surrogatepass")


def read_text(path: Path) -> str:
    try:
        with open_text(path) as stream:
            text = stream.read()
    except UnicodeError as error:
        raise InputError(f"cannot be decoded: {error}", file=path) from None
    if fault := unicode_fault(text):
        raise InputError(fault, file=path)
    return text
