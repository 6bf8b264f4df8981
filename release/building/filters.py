"""Choosing entries on the command line: `all`, a name or id pattern, or `key=pattern` terms."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from release.model.entry import Entry
from release.model.errors import InputError
from release.model.glossary import ALL_RULES
from release.validation.contract import Status

_VALUES: dict[str, Callable[[Entry], Iterable[str]]] = {
    "": lambda entry: (entry.name, entry.id),
    "name": lambda entry: (entry.name,),
    "id": lambda entry: (entry.id,),
    "status": lambda entry: (entry.status,),
    "subset": lambda entry: (entry.subset,),
    "finding": lambda entry: (finding.code for finding in entry.findings),
}
_CHOICES: dict[str, Iterable[str]] = {"status": Status, "finding": ALL_RULES}


@dataclass(frozen=True, slots=True)
class Filter:
    """An entry is chosen if it meets every term of any one alternative."""

    alternatives: tuple[tuple[tuple[str, str], ...], ...]

    @classmethod
    def parse(cls, texts: str | Iterable[str]) -> "Filter | None":
        alternatives = tuple(map(_terms, [texts] if isinstance(texts, str) else texts))
        return cls(alternatives) if alternatives else None

    def __call__(self, entry: Entry) -> bool:
        return any(
            all(_matches(_VALUES[key](entry), pattern) for key, pattern in terms)
            for terms in self.alternatives
        )


def _terms(text: str) -> tuple[tuple[str, str], ...]:
    return () if text == "all" else tuple(map(_term, re.split(r",\s*(?=[a-z]+=)", text)))


def _term(text: str) -> tuple[str, str]:
    key, pattern = text.split("=", 1) if re.match(r"[a-z]+=", text) else ("", text)
    if key not in _VALUES:
        raise InputError(f"filter {text!r}: the key must be one of {', '.join(filter(None, _VALUES))}")
    if key in _CHOICES and not _matches(_CHOICES[key], pattern):
        raise InputError(f"filter {text!r}: the {key} must be one of {', '.join(sorted(_CHOICES[key]))}")
    return key, pattern


def _matches(values: Iterable[str], pattern: str) -> bool:
    return any(value == pattern or fnmatchcase(value, pattern) for value in values)
