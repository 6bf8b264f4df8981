"""Tables in which one line names each member, so that a new member costs its module and that line."""

import pkgutil
from enum import Enum
from typing import Any, TypeVar

E = TypeVar("E", bound=Enum)


def members(package: str, *names: str) -> tuple[Any, ...]:
    """Imports each `module.attribute` of the package."""
    return tuple(pkgutil.resolve_name(f"{package}.{name}") for name in names)


def by_member(kind: type[E], package: str, attribute: str) -> dict[E, Any]:
    """For a table whose names are stored, and so stand in an enum: each member names a module."""
    return {each: members(package, f"{each.name.lower()}.{attribute}")[0] for each in kind}
