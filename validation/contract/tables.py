"""Tables in which one line names each member, so that a new member costs its module and that line."""

import pkgutil
from typing import Any


def members(package: str, *names: str) -> tuple[Any, ...]:
    """Imports each `module.attribute` of the package."""
    return tuple(pkgutil.resolve_name(f"{package}.{name}") for name in names)
