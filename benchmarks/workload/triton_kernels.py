"""Small Triton kernels, all of them correct."""

import random

from benchmarks.workload.tasks import Case, Task, render
from validation.contract import Convention, Job, Language


def triton_cases(count: int, variants: int, most_rows: int = 1024) -> list[Case]:
    return [_case(number, Task(number // variants, most_rows)) for number in range(count)]


def _case(number: int, task: Task) -> Case:
    draw = random.Random(number)
    name = f"{task.family}_{task.activation.name}_{number}"
    code = render(
        f"{task.family}.py",
        name=name,
        activation=task.activation.triton,
        scale=task.scale,
        warps=draw.choice((2, 4, 8)),
        block=draw.choice((256, 512, 1024)),
        tile=draw.choice((16, 32)),
    )
    module = render("frame.py", kernel=code, weight=task.initial_weight)
    return Case(Job(name, Convention.MODEL, Language.TRITON, task.code, module))
