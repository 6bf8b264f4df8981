"""Finds out what this machine can judge, and sets up a bench for each device."""

import contextlib
import fcntl
import functools
import importlib.util
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Self

from validation.compiling.builder import Builder
from validation.judge.bench import Bench
from validation.judge.lease import MemoryBudget
from validation.machine import Gpu, Machine, probe
from validation.messages import Mode
from validation.sandbox import ChildFailure, Forkserver
from validation.sandbox.confine import gaps
from validation.settings import Device, Settings, SetupError, core_count
from validation.verdict import Environment, Platform

_GPU_NODES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
_VISIBLE = {"nvidia": "CUDA_VISIBLE_DEVICES", "amd": "HIP_VISIBLE_DEVICES"}
_BUDGETED_MEMORY = 0.7  # the rest is for contexts, and for tasks whose size is not known yet
_ROWS_PER_GPU = 16  # each holds two contexts, and the task's tensors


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
        most = _ROWS_PER_GPU * len(self.benches) if self.on_gpu else core_count()
        return self._settings.workers or min(core_count(), most)

    @functools.cached_property
    def benches(self) -> list[Bench]:
        settings, gpus = self._settings, self.machine.gpus
        if not self.on_gpu:
            return [Bench(self.server(interpret=True), Mode.INTERPRET, self.environment, settings)]
        server = self.server(interpret=False)
        builder = self._stack.enter_context(Builder(server, self.machine, gpus[0].arch, core_count()))
        variable = _VISIBLE[self.machine.vendor or "nvidia"]
        visible = os.environ.get(variable, os.environ.get(_VISIBLE["nvidia"]))
        numbers = visible.split(",") if visible else [str(index) for index in range(len(gpus))]
        benches = []
        # Timings are comparable only on one model of GPU.
        for number, gpu in zip(numbers, gpus, strict=False):
            if gpu.name == gpus[0].name:
                self._reserve(gpu)
                variables = dict.fromkeys({variable, _VISIBLE["nvidia"]}, number)
                memory = MemoryBudget(int(_BUDGETED_MEMORY * gpu.memory_bytes))
                benches.append(
                    Bench(server, Mode.GPU, self.environment, settings, 1, builder, variables, memory)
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

    def _reserve(self, gpu: Gpu) -> None:
        """Two runs on one GPU would spoil each other's timings. The lock dies with its process."""
        lock = os.open(Path(tempfile.gettempdir(), f"kernel-release-{gpu.uuid}.lock"), os.O_CREAT, 0o644)
        self._stack.callback(os.close, lock)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._note(f"waiting for another run to finish with the {gpu.name}")
            fcntl.flock(lock, fcntl.LOCK_EX)


def obstacle() -> str | None:
    """Why no code can be run here at all."""
    if sys.platform != "linux":
        return "running kernels needs Linux"
    return None if importlib.util.find_spec("torch") else "torch is not installed"
