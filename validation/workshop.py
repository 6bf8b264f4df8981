"""Finds out what this machine can judge, and sets up a bench for each device."""

import contextlib
import functools
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Self

from . import gpus
from .compiling.builder import Builder
from .contract import Device, Environment, Platform, Settings, SetupError, core_count
from .judge.bench import Bench
from .judge.memory import MemoryBudget
from .machine import Machine, probe
from .messages import Mode
from .sandbox import ChildFailure, Forkserver
from .sandbox.confine import gaps

_GPU_NODES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
_BUDGETED_MEMORY = 0.7  # the rest is for contexts, and for tasks whose size is not known yet
ROWS_PER_GPU = 16  # each holds two contexts, and the task's tensors


class Workshop:
    """Starts nothing until it is asked: a run that finds all its evidence never imports torch."""

    def __init__(self, settings: Settings, note: Callable[[str], None]) -> None:
        self._settings, self._note = settings, note
        self._stack = contextlib.ExitStack()
        self._servers: dict[bool, Forkserver] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    @functools.cached_property
    def on_gpu(self) -> bool:
        if self._settings.device is Device.GPU and not (self._may_have_gpu and self.machine.gpus):
            raise SetupError("--device gpu: torch finds no GPU here; use --device cpu or --device none")
        return self._may_have_gpu and bool(self.machine.gpus)

    @functools.cached_property
    def machine(self) -> Machine:
        try:
            machine = probe(self.server(interpret=not self._may_have_gpu))
        except ChildFailure as failure:
            raise SetupError(f"torch cannot be started here: {failure}") from None
        if possible := gaps(machine.sandbox):
            self._note(f"warning: this machine cannot confine rows fully; they can {', '.join(possible)}")
        return machine

    @functools.cached_property
    def environment(self) -> Environment:
        machine = self.machine
        if not self.on_gpu:
            return Environment(Platform.CPU, "cpu", None, machine.torch, machine.triton, None)
        gpu = machine.gpus[0]
        return Environment(Platform.GPU, gpu.name, gpu.arch, machine.torch, machine.triton, machine.compiler)

    @functools.cached_property
    def workers(self) -> int:
        most = ROWS_PER_GPU * len(self.benches) if self.on_gpu else core_count()
        return self._settings.workers or min(core_count(), most)

    @functools.cached_property
    def benches(self) -> list[Bench]:
        settings = self._settings
        if not self.on_gpu:
            return [Bench(self.server(interpret=True), Mode.INTERPRET, self.environment, settings)]
        server, choices = self.server(interpret=False), gpus.choose(self.machine, settings.workers)
        if len(choices) < len(self.machine.gpus):
            self._note(f"using {len(choices)} of {len(self.machine.gpus)} GPUs: {self.environment.device}")
        self._stack.enter_context(gpus.reserved(choices, self._note))
        builder = self._stack.enter_context(self._new_builder(server, choices[0].gpu.arch))
        benches = []
        for choice in choices:
            memory = MemoryBudget(int(_BUDGETED_MEMORY * choice.gpu.memory_bytes))
            benches.append(
                Bench(server, Mode.GPU, self.environment, settings, 1, builder, choice.variables, memory)
            )
        return benches

    def server(self, *, interpret: bool) -> Forkserver:
        # Triton chooses between compiler and interpreter as it is imported.
        if interpret not in self._servers:
            variables = {"TRITON_INTERPRET": "1", "CUDA_VISIBLE_DEVICES": ""} if interpret else {}
            server = Forkserver(["validation.workers.preload"], variables)
            self._servers[interpret] = self._stack.enter_context(server)
        return self._servers[interpret]

    @property
    def _may_have_gpu(self) -> bool:
        return self._settings.device is not Device.CPU and any(Path(node).exists() for node in _GPU_NODES)

    def _new_builder(self, server: Forkserver, arch: str) -> Builder:
        return Builder(server, self.machine, arch, core_count())


def obstacle() -> str | None:
    """Why no code can be run here at all."""
    if sys.platform != "linux":
        return "running kernels needs Linux"
    return None if importlib.util.find_spec("torch") else "torch is not installed"
