"""Entry as an Arrow schema, and as the feature list of a dataset card."""

import dataclasses
import typing
from typing import Any

import pyarrow as pa

from release.entry import Entry
from release.shapes import fields_of, without_none

_SCALARS = {bool: "bool", int: "int64", float: "float64"}  # all else is text, enums included


def arrow_type(hint: Any) -> pa.DataType:
    hint = without_none(hint)
    if typing.get_origin(hint) is tuple:
        return pa.list_(arrow_type(typing.get_args(hint)[0]))
    if dataclasses.is_dataclass(hint):
        return pa.struct([(name, arrow_type(field)) for name, field in fields_of(hint).items()])
    return pa.type_for_alias(_SCALARS.get(hint, "string"))


def card_features(record: Any = Entry) -> list[dict[str, Any]]:
    return [{"name": name, **_feature(without_none(hint))} for name, hint in fields_of(record).items()]


def _feature(hint: Any) -> dict[str, Any]:
    if typing.get_origin(hint) is tuple:
        [item] = _feature(typing.get_args(hint)[0]).values()
        return {"list": item}
    if dataclasses.is_dataclass(hint):
        return {"struct": card_features(hint)}
    return {"dtype": _SCALARS.get(hint, "string")}


ARROW_SCHEMA = pa.schema(arrow_type(Entry))
