"""Streams of records as Parquet, JSON Lines or a JSON array, each sealed with its own hash."""

import hashlib
import json
import mmap
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from release.model.errors import InputError
from release.model.text import without_nulls
from release.store.atomic import replacing_own_file
from release.store.columns import BATCH_ROWS, ROW_GROUP_BYTES, arrow_type
from release.store.manifest import EXPORTER
from release.validation.contract import to_json

_MARK = {"generator": EXPORTER}
# In Parquet's metadata or the first row, the mark goes on with the hash of all the file's other bytes.
_SEAL, _DIGITS = f"{EXPORTER} sha256:", 64
_BLANK_SEAL = {"generator": _SEAL + "0" * _DIGITS}


@contextmanager
def table_draft(path: Path, overwrite: bool) -> Iterator[BinaryIO]:
    def may_replace(old: Path) -> bool:
        return old.is_file() and (overwrite or require_unchanged(old, is_sealed(old)))

    with replacing_own_file(path, may_replace) as draft:
        yield draft
        seal(draft)


def require_unchanged(path: Path, is_unchanged: bool) -> bool:
    if not is_unchanged:
        cause = "has content that this command did not write; choose another --out, or pass --overwrite"
        raise InputError(cause, file=path)
    return True


def seal(file: BinaryIO) -> None:
    """Fills in the hash of a table that has been written."""
    file.flush()
    if found := _read_seal(Path(file.name)):
        file.seek(found.offset)
        file.write(found.actual)


def is_sealed(path: Path) -> bool:
    """Whether it is an exported table, and no byte of it has changed since."""
    return (found := _read_seal(path)) is not None and found.stated == found.actual


class _Seal(NamedTuple):
    offset: int
    stated: bytes
    actual: bytes


def _read_seal(path: Path) -> _Seal | None:
    if not path.stat().st_size:
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        find = content.rfind if content[:4] == b"PAR1" else content.find
        if (start := find(_SEAL.encode())) < 0:
            return None
        offset, hash = start + len(_SEAL), hashlib.sha256()
        while chunk := file.read(min(2**20, offset - file.tell())):
            hash.update(chunk)
        stated = file.read(_DIGITS)
        return _Seal(offset, stated, hashlib.file_digest(file, lambda: hash).hexdigest().encode())


def write_table(file: BinaryIO, suffix: str, kind: type, records: Iterable[object]) -> int:
    """Writes Parquet or JSON Lines. Like the others here, it returns the number of rows."""
    return write_parquet(file, kind, records) if suffix == ".parquet" else write_lines(file, records)


def write_parquet(file: BinaryIO, kind: type, records: Iterable[object]) -> int:
    struct, count = arrow_type(kind), 0
    with pq.ParquetWriter(
        file, pa.schema(struct), compression="zstd", write_statistics=False, write_batch_size=BATCH_ROWS
    ) as writer:
        for group in _row_groups(records, struct):
            writer.write_table(group)
            count += group.num_rows
        writer.add_key_value_metadata(_BLANK_SEAL)
    return count


def write_lines(file: BinaryIO, records: Iterable[object]) -> int:
    """Writes JSON Lines. The first row to fill each field goes on top, where `datasets` infers types."""
    count, filled = 0, set[str]()
    with tempfile.TemporaryFile(dir=Path(file.name).parent) as later:
        for row in map(to_json, records):
            fields = set(_filled_fields(row))
            (later if fields <= filled else file).write(_marked(row, not count) + b"\n")
            filled |= fields
            count += 1
        later.seek(0)
        shutil.copyfileobj(later, file)
    return count


def write_array(file: BinaryIO, records: Iterable[object]) -> int:
    """Writes a JSON array without null fields, so that `record.get(name, default)` gives the default."""
    count = 0
    file.write(b"[")
    for count, record in enumerate(records, 1):
        file.write((b",\n" if count > 1 else b"\n") + _marked(without_nulls(to_json(record)), count == 1))
    file.write(b"\n]\n")
    return count


def _marked(row: dict[str, Any], is_first: bool) -> bytes:
    return json.dumps((_BLANK_SEAL if is_first else _MARK) | row, allow_nan=False).encode()


def _filled_fields(row: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _filled_fields(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name


def _row_groups(records: Iterable[object], struct: pa.DataType) -> Iterator[pa.Table]:
    rows, batches, size = map(to_json, records), [], 0
    while some := list(islice(rows, BATCH_ROWS)):
        batches.append(pa.RecordBatch.from_struct_array(pa.array(some, struct)))
        size += batches[-1].nbytes
        if size >= ROW_GROUP_BYTES:
            yield pa.Table.from_batches(batches)
            batches, size = [], 0
    if batches:
        yield pa.Table.from_batches(batches)
