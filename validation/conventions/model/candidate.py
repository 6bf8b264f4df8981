"""Finds the class that takes the reference model's place."""

from types import ModuleType

from ...contract import Job, Stop
from ...worker.candidate.extensions import Extensions
from ...worker.candidate.loader import Loaded
from ...worker.shared import inductor, modules
from ...worker.shared.runtime import Runtime


def load(job: Job, task: ModuleType, extensions: Extensions, runtime: Runtime) -> Loaded:
    name = modules.model_class(task, job.entry_point).__name__
    inductor.provide_for(job.kernel_code, runtime)
    # KernelBench runs both files in one namespace, and candidates rely on the task's constants.
    classes = modules.own_classes(modules.execute("candidate", job.kernel_code, vars(task)))
    named = [job.entry_point] if job.entry_point and job.entry_point != name else []
    others = (each for each in classes if each.endswith("New"))
    for wanted in (*named, "ModelNew", f"{name}New", *others, name):
        if wanted in classes:
            return Loaded(classes[wanted])
    raise Stop("missing_entry_point", f"it defines no class {name}New; it has {sorted(classes) or 'none'}")
