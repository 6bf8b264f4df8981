"""Streams of records as Parquet, JSON Lines or a JSON array, each marked as an export."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from release.layout.columns import arrow_type
from release.layout.destination import starts_with
from release.layout.manifest import EXPORTER
from release.layout.parquet import BATCH_ROWS, ROW_GROUP_BYTES
from release.shapes import plain

_MARK = {"generator": EXPORTER}
_OPENING = json.dumps(_MARK).removesuffix("}").encode()


def write_table(path: Path, kind: type, records: Iterable[object]) -> int:
    """Parquet or JSON Lines, as the name says. Like the others here, it returns the number of rows."""
    return write_parquet(path, kind, records) if path.suffix == ".parquet" else write_lines(path, records)


def write_parquet(path: Path, kind: type, records: Iterable[object]) -> int:
    struct, count = arrow_type(kind), 0
    with pq.ParquetWriter(
        path, pa.schema(struct), compression="zstd", write_statistics=False, write_batch_size=BATCH_ROWS
    ) as writer:
        for group in _row_groups(records, struct):
            writer.write_table(group)
            count += group.num_rows
        writer.add_key_value_metadata(_MARK)
    return count


def write_lines(path: Path, records: Iterable[object]) -> int:
    """`datasets` takes a file's types from its start, so the first row to fill each field is moved there."""
    count, filled = 0, set[str]()
    with path.open("xb") as file, tempfile.TemporaryFile(dir=path.parent) as later:
        for row in map(plain, records):
            fields = set(_filled_fields(row))
            (later if fields <= filled else file).write(_marked(row) + b"\n")
            filled |= fields
            count += 1
        later.seek(0)
        shutil.copyfileobj(later, file)
    return count


def write_array(path: Path, records: Iterable[object]) -> int:
    """Fields without a value are left out, so that `record.get(name, default)` gives the default."""
    count = 0
    with path.open("xb") as file:
        file.write(b"[")
        for record in records:
            file.write((b",\n" if count else b"\n") + _marked(_without_nulls(plain(record))))
            count += 1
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


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _row_groups(records: Iterable[object], struct: pa.DataType) -> Iterator[pa.Table]:
    rows, batches, size = map(plain, records), [], 0
    while some := list(islice(rows, BATCH_ROWS)):
        batches.append(pa.RecordBatch.from_struct_array(pa.array(some, struct)))
        size += batches[-1].nbytes
        if size >= ROW_GROUP_BYTES:
            yield pa.Table.from_batches(batches)
            batches, size = [], 0
    if batches:
        yield pa.Table.from_batches(batches)
