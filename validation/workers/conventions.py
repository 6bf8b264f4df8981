"""Calling conventions. Each has a task, which gives a model and cases, and a loader for the kernel."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from ..compiling import sources
from ..contract import Convention, Job, Stop
from . import binding, grid, inductor, modules, script
from .extensions import Extensions
from .loaded import Loaded, exported
from .runtime import Runtime
from .task import Task


@dataclass(frozen=True, slots=True)
class Adapter:
    task: type[Task]
    load: Callable[[Job, ModuleType, Extensions, Runtime], Loaded]


def _load_model(job: Job, task: ModuleType, extensions: Extensions, runtime: Runtime) -> Loaded:
    name = modules.model_class(task, job.entry_point).__name__
    inductor.provide_for(job.kernel_code, runtime)
    # KernelBench runs both files in one namespace, and candidates rely on the task's constants.
    classes = modules.own_classes(modules.execute("candidate", job.kernel_code, vars(task)))
    for wanted in ("ModelNew", f"{name}New", *(each for each in classes if each.endswith("New")), name):
        if wanted in classes:
            return Loaded(classes[wanted])
    raise Stop("missing_entry_point", f"it defines no class {name}New; it has {sorted(classes) or 'none'}")


def _load_extension(job: Job, task: ModuleType, extensions: Extensions, runtime: Runtime) -> Loaded:
    extension = extensions.load(sources.for_extension(job.kernel_code, job.files, job.language))
    forward = exported(extension, "forward")
    reference = modules.model_class(task, job.entry_point)
    if job.functional_code:
        functional = modules.model_class(
            modules.execute("functional", job.functional_code), reference.__name__
        )
        return Loaded(functional, lambda model: functools.partial(model, fn=forward))
    parameters = binding.parameters_of(job.kernel_code)

    def caller(model: Any) -> Callable[..., Any]:
        @functools.cache
        def further(given: int) -> list[Any]:
            return binding.further_arguments(model, parameters and parameters[given:])

        return lambda *inputs: forward(*inputs, *further(len(inputs)))

    return Loaded(reference, caller)


ADAPTERS = {
    Convention.MODEL: Adapter(Task, _load_model),
    Convention.EXTENSION: Adapter(Task, _load_extension),
    Convention.SCRIPT: Adapter(script.ScriptTask, script.load),
    Convention.GRID: Adapter(grid.GridTask, grid.load),
    Convention.GRID_BACKWARD: Adapter(grid.GridTask, grid.load),
    Convention.TASK: Adapter(Task, _load_model),
}
