"""What a calling convention makes of a kernel's code."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from ..contract import Stop


@dataclass(frozen=True, slots=True)
class Loaded:
    model_class: type
    caller: Callable[[Any], Callable[..., Any]] = lambda model: model


def exported(module: ModuleType, name: str) -> Any:
    if not hasattr(module, name):
        names = [each for each in dir(module) if not each.startswith("__")]
        raise Stop("missing_entry_point", f"it exports no `{name}`; it has {names or 'nothing'}")
    return getattr(module, name)
