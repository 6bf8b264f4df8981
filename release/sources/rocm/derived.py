"""A derived question with its answer and its place."""

import re
from dataclasses import dataclass

from release.entry import Dependency
from release.operators import named_routines


@dataclass(frozen=True, slots=True, kw_only=True)
class Derived:
    name: str
    qa_kind: str
    question: str
    answer: str
    operator: str | None
    file: str
    first_line: int
    last_line: int
    dependencies: tuple[Dependency, ...]


def routine_in(name: str) -> str | None:
    return next(iter(named_routines(name)), None)


def fenced(code: str) -> str:
    fence = "`" * max(3, max(map(len, re.findall(r"`+", code)), default=0) + 1)
    return f"{fence}cpp\n{code}\n{fence}"


def sections(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))
