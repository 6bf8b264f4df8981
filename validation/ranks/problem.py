"""What a problem declares, the world that it is run in, and what its ranks are told and answer."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from validation.codec import from_json
from validation.findings import Stop
from validation.job import Job
from validation.messages import Lap

PROBLEM_FILE, INPUT_FILE = "problem.json", "utils/input_output_tensors.py"

_REDUCED_RANKS, _REDUCED_SIZE = 2, 64
_LARGEST = {"world_size": 1024, "m": 2**31, "n": 2**31, "trials": 100}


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

    def __str__(self) -> str:
        return f"{name_count(self.size)} on {self.backend} at {self.m}x{self.n} {self.dtype}"


@dataclass(frozen=True, slots=True)
class Problem:
    problem_id: int
    world_size: int = 8
    m: int = 1024
    n: int = 1024
    dtype: str = "bfloat16"
    trials: int = 5

    @classmethod
    def of(cls, job: Job) -> Self:
        files = {file.path: file.content for file in job.task_files}
        if missing := {PROBLEM_FILE, INPUT_FILE} - files.keys():
            raise Stop("task_error", f"the task lacks {min(missing)}")
        try:
            problem = from_json(cls, json.loads(files[PROBLEM_FILE]))
        except (ValueError, RecursionError) as error:
            raise Stop("task_error", f"{PROBLEM_FILE}: {error}") from None
        for name, largest in _LARGEST.items():
            if not 1 <= (value := getattr(problem, name)) <= largest:
                raise Stop("task_error", f"{PROBLEM_FILE}: {name} must be from 1 to {largest}, not {value}")
        return problem

    def declared(self, backend: Backend) -> World:
        return World(backend, self.world_size, self.m, self.n, self.dtype, self.problem_id)

    def reduced(self) -> World:
        m, n = min(self.m, _REDUCED_SIZE), min(self.n, _REDUCED_SIZE)
        return World(Backend.GLOO, min(self.world_size, _REDUCED_RANKS), m, n, self.dtype, self.problem_id)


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
