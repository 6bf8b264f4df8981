"""A few rows to look at, the same whatever the order of the source."""

import itertools
from typing import Any

SAMPLE_ROWS = 10
_LONG_TEXT = 40_000  # characters; longer rows are taken only where there are no others

Row = dict[str, Any]


class Sampler:
    """Takes turns among the kinds, levels and statuses, and within each prefers the lowest ids."""

    def __init__(self) -> None:
        self._groups: dict[tuple[object, ...], list[tuple[tuple[bool, str], Row]]] = {}

    def add(self, row: Row) -> None:
        key = (row["status"] == "rejected", row["level"] or "", row["qa_kind"] or row["kind"], row["status"])
        group = self._groups.setdefault(key, [])
        if len(group) == SAMPLE_ROWS and (False, row["id"]) > group[-1][0]:
            return
        is_long = sum(len(value) for value in row.values() if isinstance(value, str)) > _LONG_TEXT
        group.append(((is_long, row["id"]), row))
        group.sort(key=lambda ranked: ranked[0])
        del group[SAMPLE_ROWS:]

    def rows(self) -> list[Row]:
        turns = itertools.zip_longest(*(self._groups[key] for key in sorted(self._groups)))
        ranked = [each for turn in turns for each in turn if each]
        return ([row for (is_long, _), row in ranked if not is_long] or [ranked[0][1]])[:SAMPLE_ROWS]
