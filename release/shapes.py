"""What a record's annotations imply: its JSON Schema, and a quick conversion to plain values."""

import dataclasses
import enum
import functools
import operator
import types
import typing
from collections.abc import Callable
from typing import Any

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object"}


def fields_of(record: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(record)
    stored = (field for field in dataclasses.fields(record) if field.metadata.get("stored", True))
    return {field.name: hints[field.name] for field in stored}


def without_none(hint: Any) -> Any:
    return typing.get_args(hint)[0] if isinstance(hint, types.UnionType) else hint


def json_schema(hint: Any) -> dict[str, Any]:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is types.UnionType:
        schema = json_schema(without_none(hint))
        schema["type"] = [schema["type"], "null"]
        return schema | ({"enum": [*schema["enum"], None]} if "enum" in schema else {})
    if origin is tuple:
        return {"type": "array", "items": json_schema(arguments[0])}
    if origin is dict:
        return {"type": "object", "additionalProperties": json_schema(arguments[1])}
    if dataclasses.is_dataclass(hint):
        properties = {name: json_schema(field) for name, field in fields_of(hint).items()}
        return {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }
    if issubclass(hint, enum.Enum):
        return {"type": "string", "enum": [member.value for member in hint]}
    return {"type": _JSON_TYPES[hint]}


def plain(record: Any) -> dict[str, Any]:
    """Like validation.codec.to_json, but it looks at each type once and not at each value."""
    kind: Any = type(record)
    return _record_converter(kind)(record)


@functools.cache
def _record_converter(record: Any) -> Callable[[Any], dict[str, Any]]:
    hints = fields_of(record)
    values = operator.attrgetter(*hints)
    nested = [(name, convert) for name, hint in hints.items() if (convert := _converter(hint))]

    def convert_record(value: Any) -> dict[str, Any]:
        row = dict(zip(hints, values(value), strict=True))
        for name, convert in nested:
            if row[name] is not None:
                row[name] = convert(row[name])
        return row

    return convert_record


def _converter(hint: Any) -> Callable[[Any], Any] | None:
    hint = without_none(hint)
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is tuple:
        each = _converter(arguments[0])
        return (lambda items: [each(item) for item in items]) if each else list
    if origin is dict:
        value = _converter(arguments[1])
        return (lambda items: {key: value(item) for key, item in items.items()}) if value else None
    if hasattr(hint, "__dataclass_fields__"):
        return _record_converter(hint)
    return str if isinstance(hint, type) and issubclass(hint, enum.StrEnum) else None
