"""A subset's `fields` and `drop`, applied to its rows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from release.sources.containers.base import BrokenRow
from release.sources.row import Fields, MalformedRow, Row, nested_fields, remove
from release.sources.values import json_text
from release.sources.wording import choose_from
from validation.codec import digest


class Selection:
    def __init__(self, remapped: Mapping[str, str], drop: Sequence[str]) -> None:
        self.remapped, self._drop = remapped, drop
        self._never_dropped = list(drop)
        self._never_mapped = list(remapped)
        self._example: list[str] = []

    def apply(self, row: Fields | BrokenRow) -> Fields | BrokenRow:
        if isinstance(row, BrokenRow):
            # Nothing can be removed from text that does not parse, so none of it may be published.
            withheld = f"withheld, as it may hold a dropped field; hash {digest(row.text)}"
            return replace(row, text=withheld) if self._drop else row
        self._example = self._example or list(_names(row))
        for name in list(self._never_mapped):
            with suppress(MalformedRow):
                if Row(row, self.remapped).has(name):
                    self._never_mapped.remove(name)
        for name in self._drop:
            if remove(row, name) and name in self._never_dropped:
                self._never_dropped.remove(name)
        return row

    def apply_to_extra(self, extra: str | None) -> str | None:
        """Of a released entry's fields, only those in `extra` are still the source's."""
        if not self._drop or not (fields := nested_fields(extra)):
            return extra
        self.apply(fields)
        return json_text(fields) if fields else None

    def unmatched(self) -> Iterator[tuple[str, str]]:
        """Recipe keys that name no field of any row. A misspelt `drop` would publish what it should hide."""
        named = [("drop", name) for name in self._never_dropped]
        named += [(f"fields.{name}", self.remapped[name]) for name in self._never_mapped]
        for key, name in named:
            yield key, f"no row has the field {name!r}; {choose_from(self._example, name)}"


def _names(fields: Fields, prefix: str = "") -> Iterator[str]:
    for key, value in fields.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from _names(value, f"{prefix}{key}.")
