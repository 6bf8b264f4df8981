"""What a problem declares, the world that it is run in, and what its ranks are told and answer."""

import dataclasses
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from ..contract import Problem
from ..messages import Lap

_REDUCED_RANKS, _REDUCED_SIZE = 2, 64


class Backend(StrEnum):
    NCCL = "nccl"
    GLOO = "gloo"


@dataclass(frozen=True, slots=True)
class World:
    backend: Backend
    size: int
    m: int
    n: int
    dtype: str
    problem_id: int

    @classmethod
    def declared(cls, problem: Problem, backend: Backend) -> Self:
        return cls(backend, problem.world_size, problem.m, problem.n, problem.dtype, problem.problem_id)

    def reduced(self) -> Self:
        m, n = min(self.m, _REDUCED_SIZE), min(self.n, _REDUCED_SIZE)
        return dataclasses.replace(self, size=min(self.size, _REDUCED_RANKS), m=m, n=n)

    def __str__(self) -> str:
        return f"{name_count(self.size)} on {self.backend} at {self.m}x{self.n} {self.dtype}"


@dataclass(frozen=True, slots=True)
class Draw:
    """Names one set of inputs, which each side makes for itself: they may hold process groups."""

    trial: int
    scrambled: bool = False  # random values in place of the floats

    def __str__(self) -> str:
        return f"trial {self.trial}{' with random values' if self.scrambled else ''}"


@dataclass(frozen=True, slots=True)
class Call:
    """One call on one rank."""

    changed_inputs: tuple[str, ...]
    lap: Lap | None = None


def name_count(ranks: int) -> str:
    return f"{ranks} rank{'' if ranks == 1 else 's'}"
