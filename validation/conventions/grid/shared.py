"""The models of all the grid's cases make up one model, and a case's last input picks one."""

import inspect
import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from ...contract import Convention, Job, Stop
from ...worker.shared import modules, trees
from ...worker.shared.runtime import Runtime, differentiating
from ...worker.shared.task import MAX_CASES, Task


@dataclass(frozen=True, slots=True)
class Case:
    """Keyword arguments, as JSON."""

    model: str
    inputs: str


def cases_of(job: Job) -> list[Case]:
    """The product of the `single` lists, then that of the `multi` lists; each case once."""
    name = f"config_{direction_of(job)}.json"
    text = next((file.content for file in job.task_files if file.path == name), None)
    if text is None:
        raise Stop("task_error", f"the task has no {name}")
    cases: dict[Case, None] = {}
    try:
        config = json.loads(text)
        for size in ("single", "multi"):
            lists = [config.get(f"{size}_{part}_configs") for part in ("init", "input", "shared")]
            if not any(lists):
                continue
            for init, inputs, shared in itertools.product(*(each or [{}] for each in lists)):
                cases[Case(*(json.dumps(own | shared, sort_keys=True) for own in (init, inputs)))] = None
                if len(cases) > MAX_CASES:
                    raise Stop("unsupported", f"{name} has more than {MAX_CASES} cases")
    except (ValueError, TypeError, AttributeError) as error:
        raise Stop("task_error", f"{name} must hold lists of objects in JSON: {error}") from None
    if not cases:
        raise Stop("task_error", f"{name} lists no settings")
    return list(cases)


class _Models(nn.Module):
    kind: type
    settings: list[str]

    def __init__(self) -> None:
        super().__init__()
        self.models = nn.ModuleList(_construct(self.kind, each) for each in self.settings)

    def forward(self, *arguments: Any, **kernel: Any) -> Any:
        *inputs, settings = arguments
        return self._run(self.models[self.settings.index(settings)], *inputs, **kernel)

    def _run(self, model: nn.Module, *inputs: Any, **kernel: Any) -> Any:
        return model(*inputs, **kernel)


class _Gradients(_Models):
    def _run(self, model: nn.Module, *arguments: Any, **kernel: Any) -> dict[str, Tensor]:
        *inputs, upstream, positions = arguments
        leaves = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        for position in positions:
            inputs[position] = leaves[f"inputs[{position}]"] = inputs[position].detach().requires_grad_()
        with differentiating():
            output = model(*inputs, **kernel)
            gradients = torch.autograd.grad(output, list(leaves.values()), upstream, allow_unused=True)
        named = zip(leaves, gradients, strict=True)
        return {f"gradient of {name}": gradient for name, gradient in named if gradient is not None}


class GridTask(Task):
    preferred_case = 0  # the one that its kernels are tuned for

    def __init__(self, job: Job, runtime: Runtime) -> None:
        self._grid = cases_of(job)
        self._outputs: dict[Case, tuple[torch.Size, torch.dtype]] = {}
        super().__init__(job, runtime)

    @staticmethod
    def execute(job: Job, runtime: Runtime) -> ModuleType:
        source, module = Task.execute(job, runtime), ModuleType("grid")
        base = _Gradients if job.convention is Convention.GRID_BACKWARD else _Models
        settings = list(dict.fromkeys(case.model for case in cases_of(job)))
        members = {"kind": modules.model_class(source, job.entry_point), "settings": settings}
        vars(module).update(source=source, Model=type("Model", (base,), members))
        return module

    def describe(self, inputs: list[Any]) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in json.loads(inputs[-1]).items())
        passes = ", forward and backward" if self._job.convention is Convention.GRID_BACKWARD else ""
        return f"{trees.describe(inputs)} into Model({settings}){passes}"

    def _cases_from(self, first: int, module: ModuleType) -> Iterator[Any]:
        for case in self._grid[first:]:
            inputs = list(module.source.get_inputs(**json.loads(case.inputs)))
            if self._job.convention is Convention.GRID_BACKWARD:
                positions = [at for at, value in enumerate(inputs) if getattr(value, "requires_grad", False)]
                inputs += [self._upstream(module, case, inputs), positions]
            yield [*inputs, case.model]

    def _upstream(self, module: ModuleType, case: Case, inputs: list[Any]) -> Tensor:
        """The output's gradient is an input like any other: drawn anew, guarded and stressed."""
        if case not in self._outputs:
            output = _construct(module.Model.kind, case.model)(*inputs)
            self._outputs[case] = output.shape, output.dtype
        shape, dtype = self._outputs[case]
        return torch.randn(shape, dtype=dtype)


def _construct(kind: type, settings: str) -> Any:
    """mnist_pool's configuration has a setting that its model does not take."""
    options, parameters = json.loads(settings), inspect.signature(kind).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return kind(**{name: value for name, value in options.items() if takes_any or name in parameters})


def direction_of(job: Job) -> str:
    return "backward" if job.convention is Convention.GRID_BACKWARD else "forward"
