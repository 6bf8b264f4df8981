"""Parquet, a few rows at a time. Values come out as JSON would hold them."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from release.model.errors import InputError, describe
from release.sources.containers.base import ROW_LIMIT, TOO_LONG, Container, Rows
from release.sources.containers.unpacking import first_bytes, open_bytes
from release.sources.row import DEPTH_LIMIT, TOO_DEEP

_MAGIC = b"PAR1"
_BATCH_ROWS = 32
_JSON_LEAVES = ("null", "bool", "int", "uint", "float", "double", "string", "large_string")


def _read(path: Path) -> Rows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    number = 0
    with _seekable(path) as stream:
        stream.seek(-len(_MAGIC), os.SEEK_END)
        if stream.read() != _MAGIC:
            raise InputError("is Parquet without its footer; it is truncated", file=path)
        try:
            file = pq.ParquetFile(
                stream, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True
            )
            _check_shape(file, path)
            unusual = [field.name for field in file.schema_arrow if not _is_json(field.type)]
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                for index in range(batch.num_rows if batch.nbytes > ROW_LIMIT else 0):
                    if batch.slice(index, 1).nbytes > ROW_LIMIT:
                        raise InputError(TOO_LONG, file=path, row=number + index + 1)
                for row in batch.to_pylist(maps_as_pydicts="strict" if unusual else None):
                    number += 1
                    yield row | {name: _as_json(row[name]) for name in unusual}
        except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
            where = f" after row {number}" if number else ""
            raise InputError(f"is Parquet that cannot be read{where}: {error}", file=path) from None


@contextmanager
def _seekable(path: Path) -> Iterator[BinaryIO]:
    with open_bytes(path) as stream:
        if stream.seekable():
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            yield copy


def _check_shape(file: Any, path: Path) -> None:
    """Refuses repeated columns, deep nesting and huge rows by the footer, before any data is expanded."""
    names = file.schema_arrow.names
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"has two columns called {describe(name)}; rename one", file=path)
    for field in file.schema_arrow:
        if _depth(field.type) >= DEPTH_LIMIT:
            raise InputError(TOO_DEEP, file=path, field=field.name)
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        # A page's statistics and its dictionary can each repeat a value.
        if group.num_rows and group.total_byte_size > 4 * ROW_LIMIT * group.num_rows:
            raise InputError(f"holds a row that {TOO_LONG}", file=path)


def _children(kind: Any) -> list[Any]:
    return [kind.field(index).type for index in range(kind.num_fields)]


def _depth(kind: Any) -> int:
    return max((1 + _depth(child) for child in _children(kind)), default=0)


def _is_json(kind: Any) -> bool:
    if str(kind).startswith("map"):
        return False
    return all(map(_is_json, _children(kind))) if kind.num_fields else str(kind).startswith(_JSON_LEAVES)


def _as_json(value: Any) -> Any:
    match value:
        case None | bool() | int() | float() | str():
            return value
        case bytes():  # some writers store text so
            return value.decode(errors="surrogateescape")
        case dict():
            return {str(_as_json(key)): _as_json(item) for key, item in value.items()}
        case list() | tuple():
            return [_as_json(item) for item in value]
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


PARQUET = Container("Parquet", lambda path, head: first_bytes(path, 5) == b"PAR1\x15", _read)
