"""Calls an extension through the task's functional file, or with the inputs and then the model's weights."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from torch import Tensor, nn

from ...contract import Job, Stop
from ...contract.cpp import without_comments
from ...worker.candidate.extensions import Extensions
from ...worker.candidate.loader import Loaded
from ...worker.shared import modules
from ...worker.shared.modules import exported
from ...worker.shared.runtime import Runtime
from ...worker.shared.weights import canonical, state_of
from . import extension_request

_ENTRY_POINTS = ("forward", "run")
_BINDING = r'\bdef\s*\(\s*"{}"\s*,\s*(?:&?\s*(?:\w+::)*(\w+)|\[[^\]]*\]\s*\(([^)]*)\))'
_PLURALS = (("biases", "bias"), ("s", ""))
_UNBOUND = object()


def load(job: Job, task: ModuleType, extensions: Extensions, runtime: Runtime) -> Loaded:
    extension = extensions.load(extension_request(job))
    name = entry_point_of(extension, job.entry_point)
    forward = exported(extension, name)
    reference = modules.model_class(task, job.entry_point)
    if job.functional_code:
        functional = modules.model_class(
            modules.execute("functional", job.functional_code), reference.__name__
        )
        return Loaded(functional, lambda model: functools.partial(model, fn=forward))
    parameters = parameters_of(job.kernel_code, name)
    return Loaded(reference, lambda model: with_weights(forward, model, parameters))


def with_weights(
    function: Callable[..., Any], model: nn.Module, parameters: "list[Parameter] | None"
) -> Callable[..., Any]:
    """The function as one of the inputs alone: the model supplies its other arguments."""

    @functools.cache
    def further(given: int) -> list[Any]:
        return further_arguments(model, parameters and parameters[given:])

    return lambda *inputs: function(*inputs, *further(len(inputs)))


def entry_point_of(extension: ModuleType, named: str | None = None) -> str:
    """The named function, or else `forward`, `run`, or the only one that it exports."""
    functions = [name for name, value in vars(extension).items() if inspect.isroutine(value)]
    if named in functions:
        return named
    usual = [name for name in _ENTRY_POINTS if hasattr(extension, name)]
    return (usual or (functions if len(functions) == 1 else _ENTRY_POINTS))[0]


@dataclass(frozen=True, slots=True)
class Parameter:
    kind: str
    name: str

    @property
    def is_list(self) -> bool:
        return bool(re.search(r"vector|Array|List|list|tuple", self.kind))

    @property
    def is_tensor(self) -> bool:
        return bool(re.search(r"Tensor|object", self.kind))


def parameters_of(source: str, name: str = "forward") -> list[Parameter] | None:
    """Those of the function that is exported under this name; None if they cannot be read."""
    text = without_comments(source)
    if not (binding := re.search(_BINDING.format(name), text)):
        return None
    definition = binding[1] and re.search(rf"\b{binding[1]}\s*\(((?:[^()]|\([^()]*\))*)\)\s*\{{", text)
    if (listed := definition[1] if definition else binding[2]) is None:
        return None
    declared = (part.partition("=")[0].strip() for part in re.split(r",(?![^<]*>|[^{(]*[})])", listed))
    matches = [re.fullmatch(r"(.*?)(\w+)", part, re.DOTALL) for part in declared if part]
    return [Parameter(match[1], match[2]) for match in matches if match] if all(matches) else None


def further_arguments(model: nn.Module, parameters: list[Parameter] | None) -> list[Any]:
    """By name where the names tell, and in the model's order where they do not."""
    if parameters is None:
        return list(model.parameters())
    unused = state_of(model)
    arguments = [_by_name(parameter, model, unused) for parameter in parameters]
    remaining = iter(unused.values())
    for index, parameter in enumerate(parameters):
        if arguments[index] is _UNBOUND and parameter.is_tensor:
            arguments[index] = list(remaining) if parameter.is_list else next(remaining, _UNBOUND)
        if arguments[index] is _UNBOUND:
            raise Stop(
                "unsupported", f"nothing in the model fits `{parameter.name}`; supply a functional file"
            )
    return arguments


def _by_name(parameter: Parameter, model: nn.Module, unused: dict[str, Tensor]) -> Any:
    wanted = canonical(parameter.name)
    if not parameter.is_tensor:
        return _setting(parameter, model)
    if parameter.is_list:
        wanted = next(
            (wanted.removesuffix(end) + new for end, new in _PLURALS if wanted.endswith(end)), wanted
        )
    similar = [name for name in unused if canonical(name).endswith(wanted)]
    if parameter.is_list:
        return [unused.pop(name) for name in similar] or _UNBOUND
    names = [name for name in similar if canonical(name) == wanted] or similar
    if len(names) == 1:
        return unused.pop(names[0])
    is_absent = any(module._parameters.get(parameter.name, _UNBOUND) is None for module in model.modules())
    return None if is_absent and not names else _UNBOUND


def _setting(parameter: Parameter, model: nn.Module) -> Any:
    """A stride, an epsilon: an attribute of the model or of one of its layers."""
    for module in model.modules():
        if (value := vars(module).get(parameter.name, _UNBOUND)) is not _UNBOUND:
            is_repeated = isinstance(value, tuple) and len(set(value)) == 1
            return value[0] if is_repeated and not parameter.is_list else value
    return _UNBOUND
