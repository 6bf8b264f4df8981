"""A few rows to look at, the same whatever the order of the source."""

import bisect
from collections import Counter
from typing import Any, NamedTuple

SAMPLE_ROWS = 10
_LONG_TEXT = 40_000  # characters; a longer row is taken only where there are no others, and then alone

Row = dict[str, Any]


class _Group(NamedTuple):
    level: str
    kind: str
    status: str


class _Rank(NamedTuple):
    is_withheld: bool
    excess: int  # characters beyond _LONG_TEXT
    id: str

    @property
    def is_fit(self) -> bool:
        return not (self.is_withheld or self.excess)


class Sampler:
    """Takes turns among the levels, kinds and statuses, and within each prefers the lowest ids."""

    def __init__(self) -> None:
        self._groups: dict[_Group, list[tuple[_Rank, Row]]] = {}

    def add(self, row: Row) -> None:
        key = _Group(row["level"] or "", row["qa_kind"] or row["kind"], row["status"])
        group = self._groups.setdefault(key, [])
        if len(group) == SAMPLE_ROWS and (False, 0, row["id"]) > group[-1][0]:
            return
        rank = _Rank(row["withheld"], max(_characters(row) - _LONG_TEXT, 0), row["id"])
        bisect.insort(group, (rank, row), key=lambda ranked: ranked[0])
        del group[SAMPLE_ROWS:]

    def rows(self) -> list[Row]:
        waiting = {key: [row for rank, row in group if rank.is_fit] for key, group in self._groups.items()}
        taken: Counter[object] = Counter()
        rows: list[Row] = []

        def turn(key: _Group) -> tuple[object, ...]:
            shown = sorted([taken[key.level], taken[key.kind]])
            return taken[key], shown, key.status == "rejected", taken[key.status], key

        while len(rows) < SAMPLE_ROWS and (keys := [key for key, group in waiting.items() if group]):
            key = min(keys, key=turn)
            rows.append(waiting[key].pop(0))
            taken.update([key, *key])
        return rows or [min((group[0] for group in self._groups.values()), key=lambda best: best[0])[1]]


def _characters(value: object) -> int:
    if isinstance(value, dict | list):
        return sum(map(_characters, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str) else 0
