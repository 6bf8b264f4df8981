"""Finds the kernel's function, and puts it in the place of the reference's."""

import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ...contract import USUAL_FUNCTIONS, Convention, Job, Stop, Workloads
from ...worker.candidate.extensions import Extensions
from ...worker.candidate.loader import Loaded
from ...worker.shared import modules
from ...worker.shared.runtime import Runtime
from ...worker.shared.weights import state_of
from ..extension.candidate import Parameter, parameters_of, with_weights
from . import CONVENTION, is_python
from .shared import model_of


def load(job: Job, task: ModuleType, extensions: Extensions, runtime: Runtime) -> Loaded:
    if request := CONVENTION.extension(job):
        module = extensions.load(request)
    elif is_python(job):
        module = modules.execute("candidate", job.kernel_code)
    else:
        raise Stop("unsupported", "its C++ has no PYBIND11_MODULE, and no other binding can be built")
    name = job.entry_point or next((each for each in USUAL_FUNCTIONS if hasattr(module, each)), "run")
    function = modules.exported(module, name)
    workloads, fills_outputs = Workloads.among(job.task_files), job.convention is Convention.FUNCTION_OUT
    if fills_outputs and not (workloads and workloads.outputs):
        raise Stop("unsupported", "it fills outputs that it is given, and its task does not declare them")
    if workloads:
        return Loaded(model_of(function, workloads, fills_outputs=fills_outputs))

    def caller(model: Any) -> Callable[..., Any]:
        parameters = parameters_of(job.kernel_code, name) if request else _required(function, model)
        return with_weights(function, model, parameters)

    return Loaded(modules.model_class(task, None), caller)


def _required(function: Callable[..., Any], model: Any) -> list[Parameter]:
    """Python does not say which are tensors, so one is a setting if the model has such a plain attribute."""
    weights = {name.rpartition(".")[2] for name in state_of(model)}
    settings = {name for module in model.modules() for name in vars(module)} - weights
    return [
        Parameter("setting" if each.name in settings else "Tensor", each.name)
        for each in inspect.signature(function).parameters.values()
        if each.default is each.empty and each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
    ]
