"""Entry as Parquet columns: its Arrow schema, a card's list of features, and reading the rows back."""

import dataclasses
import typing
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from release.model.entry import Entry
from release.model.errors import InputError
from release.store.manifest import SplitFiles
from release.store.schemas import without_none
from release.store.versions import Release
from release.validation.contract import DecodeError, from_json, stored_fields

BATCH_ROWS = 64  # rows that wait as Python objects
ROW_GROUP_BYTES = 32 << 20  # the Hub's viewer reads a whole row group to show one row

_SCALARS = {bool: "bool", int: "int64", float: "float64"}  # all else is text, enums included


def arrow_type(hint: Any) -> pa.DataType:
    hint = without_none(hint)
    if typing.get_origin(hint) is tuple:
        return pa.list_(arrow_type(typing.get_args(hint)[0]))
    if dataclasses.is_dataclass(hint):
        return pa.struct([(name, arrow_type(field)) for name, field in stored_fields(hint).items()])
    return pa.type_for_alias(_SCALARS.get(hint, "string"))


def card_features(record: Any = Entry) -> list[dict[str, Any]]:
    return [{"name": name, **_feature(without_none(hint))} for name, hint in stored_fields(record).items()]


def _feature(hint: Any) -> dict[str, Any]:
    if typing.get_origin(hint) is tuple:
        [item] = _feature(typing.get_args(hint)[0]).values()
        return {"list": item}
    if dataclasses.is_dataclass(hint):
        return {"struct": card_features(hint)}
    return {"dtype": _SCALARS.get(hint, "string")}


ARROW_SCHEMA = pa.schema(arrow_type(Entry))


def entries_in(release: Release, split: SplitFiles) -> Iterator[Entry]:
    for path in (release.folder / name for name in split.files):
        try:
            with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
                for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
                    yield from (from_json(Entry, row) for row in batch.to_pylist())
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"cannot be read ({error}); build the release again", file=path) from None
        except DecodeError as error:
            raise InputError(f"{error}; a newer kernel-release may have built it", file=path) from None
