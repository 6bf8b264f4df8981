"""Frozen dataclasses to JSON values and back, checked against their annotations.

Each type is looked at once, to make the function that converts its values.
"""

import dataclasses
import enum
import functools
import hashlib
import json
import math
import operator
import types
import typing
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
_Convert = Callable[[Any], Any]

_PLAIN = frozenset({str, int, float, bool, types.NoneType})
_as_line = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
_as_canonical = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


class DecodeError(ValueError):
    """A JSON value does not fit its type. The message starts with the field's path."""


def stored_fields(record: Any) -> dict[str, Any]:
    """A dataclass's fields with their annotations, less those marked as not stored."""
    hints = typing.get_type_hints(record)
    stored = (field for field in dataclasses.fields(record) if field.metadata.get("stored", True))
    return {field.name: hints[field.name] for field in stored}


def to_json(value: Any) -> Any:
    kind: Any = type(value)
    return value if kind in _PLAIN else _encoder(kind)(value)


def to_line(value: Any) -> str:
    return _as_line(to_json(value)) + "\n"


def digest(*parts: Any) -> str:
    """A 128-bit content hash of records and JSON values."""
    return hashlib.sha256(_as_canonical(to_json(parts)).encode()).hexdigest()[:32]


def from_json(kind: type[T], value: Any) -> T:
    try:
        record: T = _decoder(typing.cast(Any, kind))(value)
    except DecodeError as error:
        raise DecodeError(f"{kind.__name__.lower()}{error}") from None
    return record


@functools.cache
def _encoder(kind: Any) -> _Convert:
    if dataclasses.is_dataclass(kind):
        return _record_encoder(kind)
    if issubclass(kind, enum.Enum):
        return operator.attrgetter("_value_")  # `value` is a descriptor, and several times slower
    if issubclass(kind, tuple | list):
        return lambda items: [to_json(item) for item in items]
    if issubclass(kind, dict):
        return lambda items: {key: to_json(item) for key, item in items.items()}
    return lambda value: value


def _record_encoder(kind: Any) -> _Convert:
    hints = stored_fields(kind)
    nested = [name for name, hint in hints.items() if not _is_plain(hint)]

    def encode(record: Any) -> dict[str, Any]:
        fields = {name: getattr(record, name) for name in hints}
        for name in nested:
            fields[name] = to_json(fields[name])
        return fields

    return encode


def _is_plain(hint: Any) -> bool:
    return _PLAIN.issuperset(typing.get_args(hint) if isinstance(hint, types.UnionType) else [hint])


@functools.cache
def _decoder(kind: Any) -> _Convert:
    """An error gains its path on the way out, so values that fit never pay for one."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        present = _decoder(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin is tuple:
        return functools.partial(_decode_items, arguments[0], _decoder(arguments[0]))
    if dataclasses.is_dataclass(kind):
        return _record_decoder(kind)
    if isinstance(kind, enum.EnumType):
        return functools.partial(_decode_member, kind)
    return _decode_number if kind is float else functools.partial(_expect, kind)


def _record_decoder(kind: Any) -> _Convert:
    hints, fields = stored_fields(kind), dataclasses.fields(kind)
    decoders = {name: _decoder(hint) for name, hint in hints.items()}
    # Most values are of these types, and need no call.
    exact = {name: hints[name] if hints[name] in (str, int, bool) else None for name in decoders}
    known = frozenset(decoders)
    required = frozenset(field.name for field in fields if field.default is dataclasses.MISSING)

    def decode(value: Any) -> Any:
        if not known.issuperset(_expect(dict, value)):
            raise DecodeError(f".{min(value.keys() - known)}: unknown field")
        if len(value) < len(known) and (missing := required.difference(value)):
            raise DecodeError(f".{min(missing)}: missing")
        decoded = {}
        try:
            for name, item in value.items():
                decoded[name] = item if type(item) is exact[name] else decoders[name](item)
        except DecodeError as error:
            raise DecodeError(f".{name}{error}") from None
        return kind(**decoded)

    return decode


def _decode_items(kind: Any, decode: _Convert, value: Any) -> tuple[Any, ...]:
    items, decoded = _expect(list, value), []
    if kind is str and set(map(type, items)) == {str}:
        return tuple(items)
    try:
        for item in items:
            decoded.append(decode(item))
    except DecodeError as error:
        raise DecodeError(f"[{len(decoded)}]{error}") from None
    return tuple(decoded)


def _decode_member(kind: Any, value: Any) -> Any:
    try:
        return kind(value)
    except ValueError:
        choices = ", ".join(member.value for member in kind)
        raise DecodeError(f": {value!r} is not one of {choices}") from None


def _decode_number(value: Any) -> float:
    try:
        if type(value) in (int, float) and math.isfinite(value):
            return float(value)
    except OverflowError:  # an integer beyond the largest float
        pass
    raise DecodeError(f": expected a finite number, found {value!r:.40}")


def _expect(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise DecodeError(f": expected {kind.__name__}, found {value!r:.40}")
    return value
