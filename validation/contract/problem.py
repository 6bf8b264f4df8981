"""ParallelKernelBench's problems: the task files that say how many ranks run, and on what."""

import json
from dataclasses import dataclass
from typing import Self

from .codec import from_json
from .findings import Stop
from .job import Job

PROBLEM_FILE, INPUT_FILE = "problem.json", "utils/input_output_tensors.py"
_LARGEST = {"world_size": 1024, "m": 2**31, "n": 2**31, "trials": 100}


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
