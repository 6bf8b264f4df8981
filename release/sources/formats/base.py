"""What every format provides."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from release.entry import Entry
from release.sources.row import Row


@dataclass(frozen=True, slots=True)
class Format:
    name: str  # as a recipe spells it
    required: tuple[str, ...]  # a row with these fields is of this format; "a|b" asks for either
    optional: tuple[str, ...]
    build: Callable[[Row], Iterable[Entry]]  # one entry or more, or else MalformedRow

    @property
    def fields(self) -> tuple[str, ...]:
        return (*(name for names in self.required for name in names.split("|")), *self.optional)

    def missing(self, row: Row) -> list[str]:
        choices = (names.split("|") for names in self.required)
        return [names[0] for names in choices if not any(map(row.has, names))]
