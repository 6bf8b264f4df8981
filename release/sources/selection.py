"""A subset's `fields`, `drop` and `entry_point`, and the recipe's `redact`, applied to its rows."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from release.model.entry import FUNCTIONS, Entry, Finding, changed
from release.model.errors import choose_from
from release.model.glossary import note
from release.model.leaks import REDACTED
from release.model.recipe import Recipe, Subset
from release.sources.code.answers import called_as
from release.sources.containers.base import BrokenRow
from release.sources.row import Fields, MalformedRow, Row, decoded, find_key, folded, nested_fields
from release.sources.values import json_text
from release.validation.contract import Convention, digest

_CALLED_BY_NAME = (Convention.MODEL, Convention.EXTENSION, *FUNCTIONS)


class Selection:
    def __init__(self, subset: Subset, recipe: Recipe | None) -> None:
        self.remapped, self._drop = subset.fields, subset.drop
        # Format 1 keeps its ids, and so its rows' key order, line ends and splits.
        self.is_current = not recipe or recipe.format >= 2
        self._redact = recipe.screening.redact if recipe else ()
        self._needs_fields = bool(self._drop or self._redact or (recipe and recipe.withholds_by_field))
        self._never_dropped, self._never_mapped = list(subset.drop), list(subset.fields)
        self._example: list[str] = []
        self._entry_point, self._is_entry_point_met = subset.entry_point, False

    def apply(self, row: Fields | BrokenRow) -> Fields | BrokenRow:
        if isinstance(row, BrokenRow):
            # No field can be removed or checked in text that does not parse, so none of it may be published.
            withheld = f"withheld, as it may hold what the recipe keeps out; hash {digest(row.text)}"
            return replace(row, text=withheld) if self._needs_fields else row
        self._example = self._example or list(_names(row))
        for name in list(self._never_mapped):
            with suppress(MalformedRow):
                if Row(row, self.remapped).has(name):
                    self._never_mapped.remove(name)
        for name in self._drop:
            if _edit(row, name, dict.pop) and name in self._never_dropped:
                self._never_dropped.remove(name)
        return _with_plain_line_ends(row) if self.is_current else row

    def redact(self, row: Fields | BrokenRow) -> tuple[Finding, ...]:
        return tuple(field_redacted(name) for name in self._redact if _edit(row, name, _blank))

    def apply_to_extra(self, extra: str | None) -> tuple[str | None, tuple[Finding, ...]]:
        """Drops and redacts in a released entry's `extra`, which alone still holds the source's fields."""
        if not (self._drop or self._redact) or not (fields := nested_fields(extra)):
            return extra, ()
        self.apply(fields)
        redactions = self.redact(fields)
        return json_text(fields) if fields else None, redactions

    def with_entry_point(self, entry: Entry) -> Entry:
        """For a kernel that names none and has this one, so that a subset can hold other kernels too."""
        if (
            not (name := self._entry_point)
            or not entry.kernel_code
            or entry.convention not in _CALLED_BY_NAME
        ):
            return entry
        defined = rf'^(?:(?:def|class) {name}\b|{name} *=)|\bdef\s*\(\s*"{name}"'
        sources = (entry.kernel_code, *(file.content for file in entry.files))
        if not any(re.search(defined, source, re.M) for source in sources):
            return entry
        self._is_entry_point_met = True
        if entry.entry_point:
            return entry
        is_python = entry.convention in (Convention.MODEL, Convention.FUNCTION)
        convention = called_as(entry.kernel_code, name) if is_python else entry.convention
        return changed(entry, entry_point=name, convention=convention)

    def unmatched(self) -> Iterator[tuple[str, str]]:
        """Recipe keys that name no field of any row. A misspelt `drop` would publish what it should hide."""
        named = [("drop", name) for name in self._never_dropped]
        named += [(f"fields.{name}", self.remapped[name]) for name in self._never_mapped]
        for key, name in named:
            yield key, f"no row has the field {name!r}; {choose_from(self._example, name)}"
        if self._entry_point and not self._is_entry_point_met:
            yield "entry_point", f"no kernel defines or exports {self._entry_point!r}"


def field_redacted(name: str) -> Finding:
    return note("redacted", f"The recipe redacts the source's field {name!r}.")


def _with_plain_line_ends(value: Any) -> Any:
    if type(value) is dict:
        return {key: _with_plain_line_ends(item) for key, item in value.items()}
    if type(value) is list:
        return list(map(_with_plain_line_ends, value))
    return value.replace("\r\n", "\n") if type(value) is str and "\r" in value else value


def _blank(fields: Fields, key: str) -> None:
    """Redacts a text, and nulls any other value, where a word would make the row malformed."""
    fields[key] = REDACTED if fields[key] and isinstance(fields[key], str) else None


def _edit(value: Any, name: str, change: Callable[[Fields, str], object]) -> bool:
    """Changes a field, in every item of the lists on its way. Says whether there was one."""
    if isinstance(value, list):
        return sum(_edit(item, name, change) for item in value) > 0
    if not isinstance(value, dict):
        return False
    if (key := find_key(value, name)) is not None:
        change(value, key)
        return True
    head, dot, tail = name.partition(".")
    key = find_key(value, head) if dot else None
    if key is None:
        return False
    inner = decoded(value[key])
    is_edited = _edit(inner, tail, change)
    if _may_hide(inner, tail):
        change(value, key)
        return True
    if is_edited and inner is not value[key]:
        value[key] = json.dumps(inner, ensure_ascii=False)
    return is_edited


def _may_hide(value: Any, name: str) -> bool:
    """Whether it is text that names the field but cannot be opened, such as a Python dict or cut-off JSON."""
    if isinstance(value, list):
        return any(_may_hide(item, name) for item in value)
    key = r"[\s_-]*".join(map(re.escape, folded(name.rpartition(".")[2])))
    return isinstance(value, str) and re.search(rf"(?<![^\W_]){key}(?![^\W_])", value, re.I) is not None


def _names(fields: Fields, prefix: str = "") -> Iterator[str]:
    for key, value in fields.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from _names(value, f"{prefix}{key}.")
