"""Opens files as bytes or text, and unpacks compression and tar archives within limits."""

import atexit
import bz2
import functools
import gzip
import io
import json
import lzma
import posixpath
import re
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, BinaryIO, Self, TextIO, cast

from release.model.errors import InputError, describe
from release.model.text import unicode_fault

FREE_EXPANSION = 256 * 2**20  # bytes; small files of like rows compress far better than large ones
EXPANSION_RATIO = 500
MEMBER_LIMIT = 500_000
DEPTH_LIMIT = 100  # folders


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


def _check_expansion(expanded: int, packed: int, path: Path) -> None:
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
        _check_expansion(self._expanded, self._packed.tell(), self._path)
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


def is_tar(path: Path) -> bool:
    header = first_bytes(path, tarfile.BLOCKSIZE) if path.is_file() else b""
    return header[257:263] == b"ustar\0" or header[257:265] == b"ustar  \0"


def unpacked(archive: Path) -> Path:
    """Unpacks into a folder of plain files and no links, once, for as long as the process lasts."""
    status = archive.stat()
    return _unpacked(archive, (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns))


@functools.cache
def _unpacked(archive: Path, state: tuple[int, ...]) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="kernel-release-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    try:
        _Unpacking(archive, folder).run()
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return folder


class _Member(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        """Raises on a missing or damaged header, which tarfile would take for the end of the archive."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(str(error)) from None


class _Unpacking:
    def __init__(self, archive: Path, folder: Path) -> None:
        self._archive, self._folder = archive, folder
        self._packed, self._expanded = archive.stat().st_size, 0
        self._links: dict[Path, Path] = {}

    def run(self) -> None:
        try:
            self._extract()
            for link, target in self._links.items():
                if target.is_file():  # a folder's files are there under their own names
                    self._count(target.stat().st_size)
                    link.hardlink_to(target)
        except (tarfile.TarError, ValueError, RecursionError) as error:
            raise InputError(f"is a truncated or damaged tar archive: {error}", file=self._archive) from None
        except OSError as error:
            cause = f"cannot be unpacked in {self._folder.parent}: {error.strerror}"
            raise InputError(cause, file=self._archive) from None

    def _extract(self) -> None:
        with open_bytes(self._archive) as raw, tarfile.open(fileobj=raw, mode="r|", tarinfo=_Member) as tar:
            for number, member in enumerate(tar, 1):
                if number > MEMBER_LIMIT:
                    raise InputError(
                        f"has more than the limit of {MEMBER_LIMIT:,} members", file=self._archive
                    )
                try:
                    self._add(tar, member)
                except (FileExistsError, NotADirectoryError):
                    raise self._fault(member, "takes the place of an earlier one") from None
            # A codec's checksum comes last.
            while padding := cast(IO[bytes], tar.fileobj).read(2**16):
                if padding.strip(b"\0"):
                    raise tarfile.ReadError("more data follows its end")

    def _add(self, tar: tarfile.TarFile, member: tarfile.TarInfo) -> None:
        if _escapes(member.name):
            raise self._fault(member, "lies outside the archive's folder")
        if member.name.count("/") >= DEPTH_LIMIT:
            raise self._fault(member, f"is nested deeper than the limit of {DEPTH_LIMIT} folders")
        path = self._folder / member.name
        (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
        if member.isfile():
            self._count(member.size)
            with path.open("xb") as output:
                shutil.copyfileobj(cast(IO[bytes], tar.extractfile(member)), output)
        elif member.issym() or member.islnk():
            base = posixpath.dirname(member.name) if member.issym() else ""
            target = posixpath.normpath(posixpath.join(base, member.linkname))
            if _escapes(target):
                raise self._fault(member, f"is a link to {describe(member.linkname)}, outside the archive")
            self._links[path] = self._links.get(self._folder / target, self._folder / target)
        elif not member.isdir():
            raise self._fault(member, "is a device or a pipe")

    def _count(self, size: int) -> None:
        """Counts bytes against the limit, since sparse files and links expand without any codec."""
        self._expanded += size
        _check_expansion(self._expanded, self._packed, self._archive)

    def _fault(self, member: tarfile.TarInfo, cause: str) -> InputError:
        return InputError(f"its member {describe(member.name)} {cause}", file=self._archive)


def _escapes(name: str) -> bool:
    """Whether a name leads out of its folder on this system, where `\\` and `C:` may have a meaning."""
    return bool(Path(name).anchor) or ".." in Path(name).parts
