"""A task, loaded: its model and its inputs."""

import itertools
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import torch
from torch import nn

from validation.findings import Stop
from validation.job import Job
from validation.messages import Setup
from validation.workers import modules, state, stress
from validation.workers.blame import blaming
from validation.workers.construction import INIT_SEED, construct
from validation.workers.runtime import Runtime
from validation.workers.trees import byte_count, same_bits, tensors

_MAX_CASES = 64


class Task:
    def __init__(self, job: Job, runtime: Runtime) -> None:
        self._job, self._runtime = job, runtime
        self._draws_on_device = runtime.on_gpu
        self._reloads = self._wobbles = False
        with blaming("task_error", runtime):
            self.module = self._load()
            self.model_class = modules.model_class(self.module, job.entry_point)
        self.case_bytes = self._survey()
        # Inputs made at import are new once the module is run again; self-seeded ones never are.
        self._reloads = self._repeats_itself()
        self._wobbles = self._reloads and self._repeats_itself()

    def build(self, kind: type, setup: Setup) -> nn.Module:
        with blaming("task_error", self._runtime):
            model: nn.Module = construct(kind, self.module, setup, self._runtime)
        state.move(model, self._runtime.device)
        return model

    def draw(self, case: int, seed: int) -> list[Any]:
        with blaming("task_error", self._runtime):
            inputs = next(itertools.islice(self._cases(seed), case, None))
        inputs = self._runtime.place(inputs)
        return list(stress.wobbled(inputs, seed) if self._wobbles else inputs)

    def _load(self, seed: int = INIT_SEED) -> ModuleType:
        self._runtime.seed(seed)
        return modules.execute("reference", self._job.reference_code)

    def _cases(self, seed: int) -> Iterator[Any]:
        def drawing() -> Any:
            return self._runtime.device if self._draws_on_device else torch.no_grad()

        with drawing():
            module = self._load(seed) if self._reloads else self.module
            self._runtime.seed(seed)
            drawn = module.get_inputs()
        cases = drawn if isinstance(drawn, Iterator) else iter([drawn])
        while True:
            with drawing():
                inputs = next(cases, None)
            if inputs is None:
                return
            yield inputs if isinstance(inputs, list | tuple) else [inputs]

    def _survey(self) -> list[int]:
        try:
            with blaming("task_error", self._runtime):
                sizes = [byte_count(inputs) for inputs in itertools.islice(self._cases(0), _MAX_CASES + 1)]
        except Stop:
            if not self._draws_on_device:
                raise
            self._draws_on_device = False  # much slower, but some tasks go through numpy
            return self._survey()
        if not 1 <= len(sizes) <= _MAX_CASES:
            raise Stop("task_error", f"get_inputs must give between 1 and {_MAX_CASES} cases")
        return sizes

    def _repeats_itself(self) -> bool:
        first, second = (tensors(self.draw(0, seed)).values() for seed in (1, 2))
        return all(map(same_bits, first, second))
