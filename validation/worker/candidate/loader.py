"""What a calling convention must make of a kernel's code."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from ...contract import Job
from ..shared.runtime import Runtime
from .extensions import Extensions


@dataclass(frozen=True, slots=True)
class Loaded:
    model_class: type
    caller: Callable[[Any], Callable[..., Any]] = lambda model: model  # from an instance to what is called


# Its module is the task's, as `Task.execute` gave it.
Loader = Callable[[Job, ModuleType, Extensions, Runtime], Loaded]
