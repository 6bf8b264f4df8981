"""Streams of records as Parquet, JSON Lines or a JSON array, each marked as an export."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from release.model.text import without_nulls
from release.store.atomic import replacing_own_file, starts_with
from release.store.columns import BATCH_ROWS, ROW_GROUP_BYTES, arrow_type
from release.store.manifest import EXPORTER
from release.validation.contract import to_json

_MARK = {"generator": EXPORTER}
_OPENING = json.dumps(_MARK).removesuffix("}").encode()


def table_draft(path: Path) -> AbstractContextManager[BinaryIO]:
    return replacing_own_file(path, is_exported_table)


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
        writer.add_key_value_metadata(_MARK)
    return count


def write_lines(file: BinaryIO, records: Iterable[object]) -> int:
    """Writes JSON Lines. The first row to fill each field goes on top, where `datasets` infers types."""
    count, filled = 0, set[str]()
    with tempfile.TemporaryFile(dir=Path(file.name).parent) as later:
        for row in map(to_json, records):
            fields = set(_filled_fields(row))
            (later if fields <= filled else file).write(_marked(row) + b"\n")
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
        file.write((b",\n" if count > 1 else b"\n") + _marked(without_nulls(to_json(record))))
    file.write(b"\n]\n")
    return count


def is_exported_table(path: Path) -> bool:
    if not starts_with(path, b"PAR1"):
        return starts_with(path, _OPENING, b"[\n" + _OPENING)
    try:
        return bool((pq.read_metadata(path).metadata or {}).get(b"generator") == EXPORTER.encode())
    except pa.ArrowException:
        return False


def _marked(row: dict[str, Any]) -> bytes:
    return json.dumps(_MARK | row, allow_nan=False).encode()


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
