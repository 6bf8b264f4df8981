"""Calls a Python row on the CPU with its kernels compiled for a target and not run."""

import contextlib
import dataclasses
import importlib
import importlib.util
import math
import pkgutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ...compiling.request import BuildRequest
from ...compiling.targets.names import shared_memory_limit
from ...compiling.targets.resources import from_amd_assembly, from_cuobjdump
from ...contract import KernelResources, Stop, from_json, to_json
from ...sandbox import Link
from ..messages import Assignment, Reached, Setup
from ..shared import modules
from ..shared.blame import blaming
from ..shared.interpreter import install_driver
from ..shared.launches import Launches
from ..shared.patching import wrap
from ..shared.runtime import HAS_TRITON, Runtime
from ..shared.task import Task
from ..shared.weights import construct, move_model
from .extensions import Extensions
from .loader import Loader

# Every target can compile this, so if it fails no row is to blame.
_CANARY = """
import triton
import triton.language as tl

@triton.jit
def store_one(pointer):
    tl.store(pointer, 1.0)
"""
_READS = {
    "item", "tolist", "numpy", "__int__", "__float__", "__bool__", "__index__",
    "nonzero", "unique", "unique_consecutive", "masked_select", "bincount", "equal", "allclose",
}  # fmt: skip


class _Unbuilt:
    """Stands in for an extension until it is called."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise Stop("needs_gpu", "it calls a C++ extension, whose result only a GPU can give")


class _NotedExtensions(Extensions):
    def __init__(self, link: Link, runtime: Runtime) -> None:
        super().__init__(link, runtime, Launches())
        self.requests: dict[BuildRequest, None] = {}

    def load(self, request: BuildRequest) -> Any:
        self.requests[request] = None
        return _Unbuilt()


class DryRunner:
    def __init__(self, link: Link, arch: str, runtime: str, source: str) -> None:
        self._runtime: Runtime = pkgutil.resolve_name(runtime)(source, math.inf)
        self._extensions = _NotedExtensions(link, self._runtime)
        self._launches = CompiledLaunches(link, arch) if HAS_TRITON else None

    def compile_canary(self) -> None:
        with blaming("runtime_error", self._runtime):
            modules.execute("canary", _CANARY).store_one[1,](torch.empty(1))

    def load(self, assignment: Any) -> int:
        """Returns the number of the task's cases."""
        given = from_json(Assignment, assignment)
        modules.write_files(given.job.files)
        self._task: Task = pkgutil.resolve_name(given.task)(given.job, self._runtime)
        load: Loader = pkgutil.resolve_name(given.loader)
        with self._running():
            loaded = load(given.job, self._task.module, self._extensions, self._runtime)
            model = construct(loaded.model_class, self._task.module, Setup(), self._runtime)
            move_model(model, self._runtime.device)
            self._call = loaded.caller(model)
        return len(self._task.case_bytes)

    def call(self, case: int) -> None:
        inputs = self._task.draw(case, 0)
        with self._running():
            self._call(*inputs)

    def raise_swallowed(self) -> None:
        """The row may have caught a compile error, and carried on with no kernel at all."""
        if self._launches and self._launches.error and not self._launches.resources:
            with self._running():
                raise self._launches.error

    def report(self) -> Any:
        resources = self._launches.resources if self._launches else ()
        return to_json(Reached(resources, tuple(self._extensions.requests)))

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with blaming("runtime_error", self._runtime), self._launches or contextlib.nullcontext():
                yield
        except Stop as stop:
            if self._launches and self._launches.read_unwritten:
                why = "its host code reads results of kernels that were not run, and then gave"
                raise Stop("needs_gpu", f"{why} {stop}") from None
            raise


class CompiledLaunches(TorchFunctionMode):
    """Turns every Triton launch into a compile, and notices if the host reads what it would have written."""

    def __init__(self, link: Link, arch: str) -> None:
        super().__init__()
        self._link, self._arch = link, arch
        self._kernels: dict[str, KernelResources] = {}
        self.error: Exception | None = None  # kept, because the row may swallow it
        self.read_unwritten = False
        install_driver(arch)
        wrap(importlib.import_module("triton.runtime.jit").JITFunction, "run", self._launch)
        wrap(importlib.import_module("triton.compiler"), "compile", self._compile)

    @property
    def resources(self) -> tuple[KernelResources, ...]:
        return tuple(dict.fromkeys(self._kernels.values()))

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        is_masking = name == "__getitem__" and isinstance(args[1], Tensor) and args[1].element_size() == 1
        self.read_unwritten |= bool(self._kernels) and (name in _READS or is_masking)
        return func(*args, **(kwargs or {}))

    def _launch(self, run: Any, function: Any, *arguments: Any, **options: Any) -> Any:
        try:
            kernel = run(function, *arguments, **options | {"warmup": True})
            needed, limit = kernel.metadata.shared, shared_memory_limit(self._arch)
            if limit and needed > limit:  # as the driver would; an autotuner then drops the configuration
                raise importlib.import_module("triton").OutOfResources(needed, limit, "shared memory")
        except Exception as error:
            self.error = error
            raise
        if kernel.hash not in self._kernels:
            self._kernels[kernel.hash] = _resources_of(kernel)
        return kernel

    def _compile(self, compile_: Any, *arguments: Any, **options: Any) -> Any:
        with self._link.compiling():
            return compile_(*arguments, **options)


def _resources_of(kernel: Any) -> KernelResources:
    if "amdgcn" in kernel.asm:
        found = from_amd_assembly(kernel.asm["amdgcn"])
    else:
        Path("kernel.cubin").write_bytes(kernel.asm["cubin"])
        tool = Path(importlib.import_module("triton.backends.nvidia").__path__[0], "bin", "cuobjdump")
        command = [str(tool), "--dump-resource-usage", "kernel.cubin"]
        listing = subprocess.run(command, capture_output=True, text=True).stdout if tool.exists() else ""
        found = from_cuobjdump(listing)
    measured = found[0] if found else KernelResources(kernel.name, None, None, None)
    # Triton asks for its shared memory at the launch, so the binary does not show it.
    return dataclasses.replace(measured, shared_bytes=kernel.metadata.shared)
