"""A derived question with its answer and its place."""

import re
from dataclasses import dataclass

from release.entry import Dependency
from release.operators import family_of
from release.operators.names import known_name

_LIBRARY_FAMILIES = ("blas1", "blas2", "blas3", "solver")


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
    """The BLAS or LAPACK routine that a name holds as a word: `gemv` in `rocblas_gemv_kernels.cpp`."""
    known = map(known_name, re.split(r"[^a-z0-9]+", name.lower()))
    return next((each for each in known if each and family_of(each) in _LIBRARY_FAMILIES), None)


def fenced(code: str) -> str:
    fence = "`" * max(3, max(map(len, re.findall(r"`+", code)), default=0) + 1)
    return f"{fence}cpp\n{code}\n{fence}"


def sections(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))
