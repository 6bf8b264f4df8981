"""A small problem in ParallelKernelBench's convention."""

import json
import textwrap

from validation.contract import INPUT_FILE, PROBLEM_FILE, Convention, Job, Language, SourceFile

RANDOM, CONSTANT, HUGE, INDICES = 1, 2, 3, 4
INPUTS = f"""
import torch
import torch.distributed as dist

def create_input_tensor(rank, world_size, problem_id, base_shape, dtype, trial=0, device=None):
    torch.manual_seed(100 * trial + rank)
    if problem_id == {CONSTANT}:
        return torch.full(base_shape, rank + 1.0, dtype=dtype, device=device), dist.group.WORLD
    if problem_id == {INDICES}:
        return torch.arange(64, device=device), dist.group.WORLD
    shape = (1 << 33,) if problem_id == {HUGE} else base_shape
    return torch.randn(shape, dtype=dtype, device=device), dist.group.WORLD
"""
SUM = "out = x.clone(); dist.all_reduce(out, group=group)"


def code(*lines):
    """The first of the lines is line 7."""
    head = "import os, time\nimport torch\nimport torch.distributed as dist\n\n"
    body = textwrap.indent("\n".join(["rank = dist.get_rank()", *lines, "return out"]), "    ")
    return f"{head}def solution(x, group):\n{body}\n"


def job(name, solution="", reference=None, **problem):
    declared = {"problem_id": RANDOM, "world_size": 2, "m": 64, "n": 64, "dtype": "bfloat16", "trials": 2}
    files = (SourceFile(INPUT_FILE, INPUTS), SourceFile(PROBLEM_FILE, json.dumps(declared | problem)))
    return Job(name, Convention.RANKS, Language.PYTORCH, reference or code(SUM), solution, task_files=files)
