"""ParallelKernelBench: `solution` is called on several ranks, and compared rank by rank."""

import dataclasses
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from ...contract import Job, Problem, Stop
from ...worker.messages import Lap
from ..base import CallingConvention, Subject

_REDUCED_RANKS, _REDUCED_SIZE = 2, 64


class Collectives(StrEnum):
    NCCL = "nccl"
    GLOO = "gloo"


@dataclass(frozen=True, slots=True)
class World:
    """The ranks that a problem is run on, and its size."""

    collectives: Collectives
    size: int
    m: int
    n: int
    dtype: str
    problem_id: int

    @classmethod
    def declared(cls, problem: Problem, collectives: Collectives) -> Self:
        return cls(collectives, problem.world_size, problem.m, problem.n, problem.dtype, problem.problem_id)

    def reduced(self) -> Self:
        m, n = min(self.m, _REDUCED_SIZE), min(self.n, _REDUCED_SIZE)
        return dataclasses.replace(self, size=min(self.size, _REDUCED_RANKS), m=m, n=n)

    def __str__(self) -> str:
        ranks = f"{self.size} rank{'' if self.size == 1 else 's'}"
        return f"{ranks} on {self.collectives} at {self.m}x{self.n} {self.dtype}"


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


class RanksConvention(CallingConvention):
    subject = Subject.RANKS

    def gpus_needed(self, job: Job) -> int:
        try:
            return Problem.of(job).world_size
        except Stop:  # any device can say what is wrong with it
            return 1


CONVENTION = RanksConvention()
