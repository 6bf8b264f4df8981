"""Frozen dataclasses to JSON values and back, checked against their annotations."""

import dataclasses
import enum
import functools
import hashlib
import json
import math
import types
import typing
from typing import Any, TypeVar

T = TypeVar("T")


class DecodeError(ValueError):
    """A JSON value does not fit its type. The message starts with the field's path."""


def to_json(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: to_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, tuple | list):
        return [to_json(item) for item in value]
    return value


def to_line(value: Any) -> str:
    return json.dumps(to_json(value), separators=(",", ":"), allow_nan=False) + "\n"


def digest(*parts: Any) -> str:
    """A 128-bit content hash of records and JSON values."""
    text = json.dumps(to_json(parts), sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def from_json(kind: type[T], value: Any) -> T:
    return typing.cast(T, _decode(kind, value, kind.__name__.lower()))


def _decode(kind: Any, value: Any, path: str) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _decode(arguments[0], value, path)
    if origin is tuple:
        items = _expect(list, value, path)
        return tuple(_decode(arguments[0], item, f"{path}[{index}]") for index, item in enumerate(items))
    if dataclasses.is_dataclass(kind):
        return _decode_record(kind, _expect(dict, value, path), path)
    if issubclass(kind, enum.Enum):
        try:
            return kind(value)
        except ValueError:
            choices = ", ".join(member.value for member in kind)
            raise DecodeError(f"{path}: {value!r} is not one of {choices}") from None
    if kind is float:
        if type(value) not in (int, float) or not math.isfinite(value):
            raise DecodeError(f"{path}: expected a finite number, found {value!r:.40}")
        return float(value)
    return _expect(kind, value, path)


def _decode_record(kind: Any, fields: dict[str, Any], path: str) -> Any:
    hints, required = _shape(kind)
    if unknown := fields.keys() - hints.keys():
        raise DecodeError(f"{path}.{min(unknown)}: unknown field")
    if missing := required - fields.keys():
        raise DecodeError(f"{path}.{min(missing)}: missing")
    return kind(**{name: _decode(hints[name], item, f"{path}.{name}") for name, item in fields.items()})


@functools.cache
def _shape(kind: Any) -> tuple[dict[str, Any], set[str]]:
    required = {field.name for field in dataclasses.fields(kind) if field.default is dataclasses.MISSING}
    return typing.get_type_hints(kind), required


def _expect(kind: type, value: Any, path: str) -> Any:
    if type(value) is not kind:
        raise DecodeError(f"{path}: expected {kind.__name__}, found {value!r:.40}")
    return value
