"""Turns every Triton launch of this process into a compile."""

import dataclasses
import importlib
import subprocess
from pathlib import Path
from typing import Any

from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..contract import KernelResources
from ..sandbox.serve import Link
from ..workers.triton_hooks import wrap
from ..workers.triton_offline import install_driver
from . import names, resources

_READS = {
    "item", "tolist", "numpy", "__int__", "__float__", "__bool__", "__index__",
    "nonzero", "unique", "unique_consecutive", "masked_select", "bincount", "equal", "allclose",
}  # fmt: skip


class CompiledLaunches(TorchFunctionMode):
    """As a mode, it also notices when the host looks at values that a kernel would have written."""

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
            needed, limit = kernel.metadata.shared, names.shared_memory_limit(self._arch)
            if limit and needed > limit:  # as the driver would; an autotuner then drops the configuration
                raise importlib.import_module("triton").OutOfResources(needed, limit, "shared memory")
        except Exception as error:
            self.error = error
            raise
        if kernel.hash not in self._kernels:
            self._kernels[kernel.hash] = _resources_of(kernel)
        return kernel

    def _compile(self, compile_: Any, *arguments: Any, **options: Any) -> Any:
        self._link.notify("compiling")
        try:
            return compile_(*arguments, **options)
        finally:
            self._link.notify("compiled")


def _resources_of(kernel: Any) -> KernelResources:
    if "amdgcn" in kernel.asm:
        found = resources.from_amd_assembly(kernel.asm["amdgcn"])
    else:
        Path("kernel.cubin").write_bytes(kernel.asm["cubin"])
        tool = Path(importlib.import_module("triton.backends.nvidia").__path__[0], "bin", "cuobjdump")
        command = [str(tool), "--dump-resource-usage", "kernel.cubin"]
        listing = subprocess.run(command, capture_output=True, text=True).stdout if tool.exists() else ""
        found = resources.from_cuobjdump(listing)
    measured = found[0] if found else KernelResources(kernel.name, None, None, None)
    # Triton asks for its shared memory at the launch, so the binary does not show it.
    return dataclasses.replace(measured, shared_bytes=kernel.metadata.shared)
