"""Phrases that messages about recipes and sources share. Users' text is always quoted and escaped."""

import difflib
from collections.abc import Iterable

_LONGEST_QUOTE = 60
_LONGEST_LIST = 20


def describe(value: object) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case dict():
            return "a set of fields"
        case list():
            return "a list"
    text = repr(value)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def listing(names: Iterable[object], longest: int = _LONGEST_LIST) -> str:
    quoted = [describe(name) for name in dict.fromkeys(names)]
    return ", ".join(quoted[:longest]) + (", ..." if len(quoted) > longest else "")


def choose_from(choices: Iterable[object], wanted: str) -> str:
    """The near miss if there is one, or else the choices."""
    spellings = {str(choice).lower(): choice for choice in choices}
    for match in difflib.get_close_matches(wanted.lower(), spellings, n=1):
        return f"did you mean {describe(spellings[match])}?"
    return f"choose from {listing(spellings.values())}"
