"""Tables in which one line names each member, so that a new member costs its module and that line."""

import pkgutil
from enum import Enum
from typing import Any, TypeVar

E = TypeVar("E", bound=Enum)


def members(package: str, *names: str) -> tuple[Any, ...]:
    """Imports each `module.attribute` of the package."""
    # With a colon, an error inside the module is not taken for a missing attribute.
    return tuple(pkgutil.resolve_name(f"{package}.{':'.join(name.rsplit('.', 1))}") for name in names)


def by_member(kind: type[E], package: str, attribute: str) -> dict[E, Any]:
    """For a table whose names are stored, and so stand in an enum: each member names a module."""
    return {each: members(package, f"{each.name.lower()}.{attribute}")[0] for each in kind}
