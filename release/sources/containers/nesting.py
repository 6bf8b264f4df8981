"""Records that one JSON object holds under its keys, such as {"level1": [...]} or {"results": [...]}."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from release.model.entry import HELD_OUT
from release.sources.containers.base import LEVEL_FOLDER, BrokenRow, Rows
from release.sources.row import Fields, find_key

_TASK_NUMBERS = ("task_id", "problem_id")


class _Found(NamedTuple):
    record: Any
    keys: tuple[str, ...]
    around: Fields  # the other fields of the objects that it lies in
    is_listed: bool


def holds_records(outer: Fields) -> bool:
    """Whether it has a list of them, or objects that are alike, as the parts of one row are not."""
    found = list(_walk(outer, (), {}))
    if any(each.is_listed for each in found):
        return True
    return len(found) > 1 and len(set.intersection(*(set(each.record) for each in found))) > 1


def nested_records(outer: Fields) -> Rows:
    """Each record gets the fields around it that it lacks, and its keys as the field `under`."""
    found = list(_walk(outer, (), {}))
    numbered = [(each.keys[0], number) for each in found if (number := _task_number(each.record))]
    # Bare numbers are levels only where the records number their tasks themselves, and differently.
    has_bare_levels = any(key != number for key, number in numbered)
    for record, keys, around, is_listed in found:
        if not isinstance(record, dict):
            yield BrokenRow(json.dumps(record, ensure_ascii=False), "is not a JSON object")
            continue
        levels = (key for key in keys if LEVEL_FOLDER.fullmatch(key.lower()))
        implied = {
            "level": next(levels, keys[0] if has_bare_levels and keys[0].isdecimal() else None),
            "split": next((key for key in keys if key.lower() in HELD_OUT), None),
            "name": None if is_listed or keys[-1].isdecimal() else keys[-1],
            "under": "/".join(keys),
        }
        yield (
            around
            | {name: value for name, value in implied.items() if value and not find_key(record, name)}
            | record
        )


def _walk(outer: Fields, keys: tuple[str, ...], around: Fields) -> Iterator[_Found]:
    # A record without code, such as a failed attempt, is known by having the fields of those beside it.
    shapes = {shape for value in outer.values() if _has_code(value) for shape in _shapes(value)}
    groups = {
        key: value
        for key, value in outer.items()
        if isinstance(value, dict | list) and (_has_code(value) or shapes & _shapes(value))
    }
    around = around | {key: value for key, value in outer.items() if key not in groups}
    for key, group in groups.items():
        if isinstance(group, list):
            yield from (_Found(item, (*keys, key), around, True) for item in group)
        elif any(isinstance(value, str) and _has_code(value) for value in group.values()) or not _has_code(
            group
        ):
            yield _Found(group, (*keys, key), around, False)
        else:
            yield from _walk(group, (*keys, key), around)


def _has_code(value: Any) -> bool:
    """Tells records from settings and results by a text of several lines."""
    if isinstance(value, dict | list):
        return any(map(_has_code, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and "\n" in value


def _shapes(value: Any) -> set[frozenset[str]]:
    return {
        frozenset(item) for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)
    }


def _task_number(record: Any) -> str | None:
    keys = (find_key(record, name) for name in _TASK_NUMBERS if isinstance(record, dict))
    return next((str(record[key]) for key in keys if key), None)
