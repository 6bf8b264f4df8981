"""Typed access to one source row and its nested values. It remembers what was taken, to keep the rest."""

import functools
import json
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from release.model.errors import describe

DEPTH_LIMIT = 100
TOO_DEEP = f"is nested deeper than the limit of {DEPTH_LIMIT} levels"

T = TypeVar("T")
Fields = dict[str, Any]

_INDEX = re.compile(r"-?[0-9]{1,9}(?=\.|$)")


def is_too_deep(outermost: dict[str, Any] | list[Any]) -> bool:
    layer: list[Any] = [outermost]
    for _ in range(DEPTH_LIMIT):
        layer = [
            item
            for value in layer
            for item in (value.values() if type(value) is dict else value)
            if type(item) in (dict, list)
        ]
        if not layer:
            return False
    return True


def decoded(value: Any) -> Any:
    """The object or list that a text spells in JSON. Any other value stays as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "["))):
        return value
    try:
        inner = json.loads(value)
    except (ValueError, RecursionError):
        return value
    return value if is_too_deep(inner) else inner


class MalformedRow(Exception):
    def __init__(self, field: str | None, cause: str) -> None:
        super().__init__(cause)
        self.field, self.cause = field, cause


class Row:
    """One source row, read by a format's field names, which a recipe may remap. Dots reach inside."""

    def __init__(self, fields: Fields, remapped: Mapping[str, str], prefix: str = "") -> None:
        self._fields, self._remapped, self._prefix = fields, remapped, prefix
        self._keys = tuple(fields)
        self._taken: set[str] = set()
        self._nested: dict[str, Row] = {}
        self._lists: dict[str, list[Row]] = {}

    def has(self, name: str) -> bool:
        return self._locate(self._remapped.get(name, name)) is not None

    def expects(self, name: str) -> bool:
        return name in self._remapped or self.has(name)

    def take(self, name: str, parse: Callable[[Any], T | None], *, keep: bool = False) -> T | None:
        """Parses a field. It stays among the rest if `parse` makes nothing of it, or with `keep`."""
        if (found := self._locate(self._remapped.get(name, name))) is None:
            return None
        owner, key = found
        value = owner._fields[key]
        empty = value is None or value != value or value == ""  # NaN is how pandas writes null
        try:
            parsed = None if empty else parse(value)
        except ValueError as error:
            raise self.fault(name, str(error)) from None
        if empty or (parsed is not None and not keep):
            owner._taken.add(key)
        return parsed

    def require(self, name: str, parse: Callable[[Any], T | None]) -> T:
        if (value := self.take(name, parse)) is None:
            raise self.fault(name, "is empty" if self.has(name) else "is missing")
        return value

    def rows(self, name: str) -> list["Row"]:
        items = self.take(name, _as_list) or []
        place = self._prefix + self._remapped.get(name, name)
        for number, item in enumerate(items, 1):
            if not isinstance(item, dict):
                raise MalformedRow(f"{place}[{number}]", f"expected an object, found {describe(item)}")
        rows = [Row(item, {}, f"{place}[{number}].") for number, item in enumerate(items, 1)]
        if found := self._locate(self._remapped.get(name, name)):
            found[0]._lists[found[1]] = rows
        return rows

    def put_back(self) -> None:
        self._taken.clear()

    def fault(self, name: str, cause: str) -> MalformedRow:
        return MalformedRow(self._prefix + self._remapped.get(name, name), cause)

    def rest(self) -> Fields:
        rest: Fields = {}
        for key, value in self._fields.items():
            if key in self._lists:
                if any(items := [row.rest() for row in self._lists[key]]):
                    rest[key] = items
            elif key in self._nested and (isinstance(value, dict) or self._nested[key]._is_used()):
                if nested := self._nested[key].rest():
                    rest[key] = nested
            elif key not in self._taken:
                rest[key] = value
        return rest

    def _is_used(self) -> bool:
        return bool(self._taken) or any(row._is_used() for row in self._nested.values())

    def _locate(self, name: str) -> tuple["Row", str] | None:
        if (key := name if name in self._fields else _loose_key(self._keys, name)) is not None:
            return self, key
        head, dot, tail = name.partition(".")
        if not dot or (key := find_key(self._fields, head)) is None:
            return None
        index = _INDEX.match(tail)
        if key not in self._nested:
            value = decoded(self._fields[key])
            if value is None or value != value or value == "":
                return None
            if not isinstance(value, dict) and not (index and isinstance(value, list)):
                raise MalformedRow(self._prefix + key, f"expected an object, found {describe(value)}")
            self._nested[key] = Row(nested_fields(value), {}, f"{self._prefix}{key}.")
        if index and int(index[0]) < 0:
            tail = f"{len(self._nested[key]._fields) + int(index[0])}{tail[index.end() :]}"
        return self._nested[key]._locate(tail)


def nested_fields(value: Any) -> Fields:
    """An object's fields, or a list's items under their numbers, from 0. Either may be JSON text."""
    if isinstance(value := decoded(value), list):
        return {str(number): item for number, item in enumerate(value)}
    return value if isinstance(value, dict) else {}


def find_key(fields: Fields, name: str) -> str | None:
    """Finds a key, or else one that differs in case and separators: `Ref Code` for `ref_code`."""
    return name if name in fields else _loose_key(tuple(fields), name)


@functools.lru_cache(maxsize=4096)
def _loose_key(keys: tuple[str, ...], name: str) -> str | None:
    return next((key for key in keys if folded(key) == folded(name)), None)


def folded(key: str) -> str:
    """Without case, and without the separators between its words."""
    return re.sub(r"(?<=[^\W_])[\s_-]+(?=[^\W_])", "", key.strip()).lower()


def _as_list(value: Any) -> list[Any]:
    value = decoded(value)
    if not isinstance(value, list | dict):
        raise ValueError(f"expected a list, found {describe(value)}")
    return value if isinstance(value, list) else [value]
