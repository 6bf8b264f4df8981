"""Hands the kernel to the task's models, for their forward or their backward pass."""

import functools
from types import ModuleType

from ...contract import Convention, Job, Stop
from ...worker.candidate.extensions import Extensions
from ...worker.candidate.loader import Loaded
from ...worker.shared import modules
from ...worker.shared.modules import exported
from ...worker.shared.runtime import Runtime
from . import CONVENTION
from .shared import direction_of


def load(job: Job, task: ModuleType, extensions: Extensions, runtime: Runtime) -> Loaded:
    if request := CONVENTION.extension(job):
        module = extensions.load(request)
    else:
        module = modules.execute("candidate", job.kernel_code)
    kernel = exported(module, direction_of(job))
    if job.convention is Convention.GRID_BACKWARD:
        if not hasattr(task.source, "AutogradFunction"):
            raise Stop("task_error", "the reference defines no AutogradFunction to call `backward`")
        task.source.AutogradFunction.backward_fn = kernel
        kernel = task.source.AutogradFunction.apply
    return Loaded(task.Model, lambda model: functools.partial(model, fn=kernel))
