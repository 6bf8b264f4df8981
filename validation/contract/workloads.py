"""The task file that makes a task of a plain function: what it is called with, case by case."""

import json
from dataclasses import dataclass
from typing import Self

from .codec import from_json, to_json
from .findings import Stop
from .job import SourceFile

WORKLOADS_FILE = "workloads.json"
USUAL_FUNCTIONS = ("run", "custom_kernel", "forward")  # what a kernel's function is called, unless named


@dataclass(frozen=True, slots=True)
class Argument:
    name: str
    dtype: str
    shape: tuple[str, ...] | None  # names of axes, or numbers; None for a Python scalar


@dataclass(frozen=True, slots=True)
class Workload:
    values: dict  # type: ignore[type-arg]  # of axes and scalars, by name
    generated: tuple[str, ...] = ()  # the inputs that come from the generator; other tensors are random


@dataclass(frozen=True, slots=True, kw_only=True)
class Workloads:
    """Without `inputs`, the generator takes a case's values as keywords and gives the one argument."""

    function: str
    generator: str | None = None
    inputs: tuple[Argument, ...] = ()
    outputs: tuple[Argument, ...] = ()
    formulas: tuple[tuple[str, ...], ...] = ()  # an axis, and its size as an expression in the others
    cases: tuple[Workload, ...]
    obstacle: str | None = None  # why comparing outputs on these cases would not judge a kernel

    @classmethod
    def among(cls, files: tuple[SourceFile, ...]) -> Self | None:
        if not (file := next((file for file in files if file.path == WORKLOADS_FILE), None)):
            return None
        try:
            return from_json(cls, json.loads(file.content))
        except (ValueError, RecursionError) as error:
            raise Stop("task_error", f"{WORKLOADS_FILE}: {error}") from None

    def as_file(self) -> SourceFile:
        return SourceFile(WORKLOADS_FILE, json.dumps(to_json(self), sort_keys=True))
