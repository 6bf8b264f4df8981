"""Calling conventions. Each loads a job's code and says how to make a model and how to call it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from validation.compiling import sources
from validation.findings import Stop
from validation.job import Convention, Job
from validation.workers import binding, modules
from validation.workers.extensions import Extensions


@dataclass(frozen=True, slots=True)
class Loaded:
    model_class: type
    caller: Callable[[Any], Callable[..., Any]] = lambda model: model


def _load_model(job: Job, task: ModuleType, extensions: Extensions) -> Loaded:
    name = modules.model_class(task, job.entry_point).__name__
    # KernelBench runs both files in one namespace, and candidates rely on the task's constants.
    classes = modules.own_classes(modules.execute("candidate", job.kernel_code, vars(task)))
    for wanted in ("ModelNew", f"{name}New", *(each for each in classes if each.endswith("New")), name):
        if wanted in classes:
            return Loaded(classes[wanted])
    raise Stop("missing_entry_point", f"it defines no class {name}New; it has {sorted(classes) or 'none'}")


def _load_extension(job: Job, task: ModuleType, extensions: Extensions) -> Loaded:
    extension = extensions.load(sources.for_extension(job.kernel_code, job.files, job.language))
    if not hasattr(extension, "forward"):
        exported = [name for name in dir(extension) if not name.startswith("__")]
        raise Stop("missing_entry_point", f"it exports no `forward`; it has {exported or 'nothing'}")
    reference = modules.model_class(task, job.entry_point)
    if job.functional_code:
        functional = modules.model_class(
            modules.execute("functional", job.functional_code), reference.__name__
        )
        return Loaded(functional, lambda model: functools.partial(model, fn=extension.forward))
    parameters = binding.parameters_of(job.kernel_code)

    def caller(model: Any) -> Callable[..., Any]:
        @functools.cache
        def further(given: int) -> list[Any]:
            return binding.further_arguments(model, parameters and parameters[given:])

        return lambda *inputs: extension.forward(*inputs, *further(len(inputs)))

    return Loaded(reference, caller)


LOADERS = {Convention.MODEL: _load_model, Convention.EXTENSION: _load_extension}
