"""The device that a worker runs on, and the conditions under which a row's code is called."""

import contextlib
import importlib.util
import os
import pkgutil
import random
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from ..messages import LANES, Assignment
from .emulated_libraries import EmulatedLibraries
from .emulation import Emulation
from .interpreter import Interpreter
from .launches import Launches
from .trees import map_tensors

_LARGE_BYTES = 64 << 20
_IDLE_MEMORY_BYTES = 2 << 30

HAS_TRITON = importlib.util.find_spec("triton") is not None


class Runtime:
    """A backend names one of the subclasses."""

    device: torch.device
    emulation: Emulation | None = None
    interpreter: Interpreter | None = None
    libraries: EmulatedLibraries | None = None
    lacks: re.Pattern[str] | None = None  # how libraries say that this device cannot do something

    def __init__(self, source: str, timeout: float) -> None:
        """`source` is all the text of the row that this process will run."""
        self.source, self.timeout, self.folder = source, timeout, Path.cwd()
        torch.set_num_threads(1)
        torch.set_grad_enabled(False)
        warnings.simplefilter("ignore")

    @staticmethod
    def start(assignment: Assignment) -> "Runtime":
        job = assignment.job
        source = "\n".join([job.kernel_source, job.reference_code, job.functional_code or ""])
        runtime: Runtime = pkgutil.resolve_name(assignment.runtime)(source, assignment.timeout)
        return runtime

    @contextlib.contextmanager
    def running_row(self) -> Iterator[None]:
        _pin_full_precision()
        with torch.no_grad(), self.emulation or contextlib.nullcontext():
            yield

    def place(self, value: Any) -> Any:
        """A private copy on the device."""
        return map_tensors(lambda tensor: tensor.detach().to(self.device, copy=True), value)

    def seed(self, number: int) -> None:
        random.seed(number)
        torch.default_generator.manual_seed(number)
        if numpy := sys.modules.get("numpy"):
            numpy.random.seed(number % 2**32)

    def interpret_triton(self, launches: Launches) -> None:
        """Starts the interpreter, on a device that needs one."""

    def synchronize(self) -> None:
        """Waits for the work that is queued on the device."""

    def trim_memory(self, handled_bytes: int) -> None:
        """Many workers share a device, so none may sit on a large cache after handling large tensors."""

    def peak_bytes(self) -> int:
        """Of the device's own memory."""
        return 0


class GpuRuntime(Runtime):
    device = torch.device("cuda")

    def seed(self, number: int) -> None:
        super().seed(number)
        torch.cuda.manual_seed(number)

    def synchronize(self) -> None:
        if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
            torch.cuda.synchronize()

    def trim_memory(self, handled_bytes: int) -> None:
        if handled_bytes < _LARGE_BYTES:
            return
        if torch.cuda.memory_reserved() - torch.cuda.memory_allocated() > _IDLE_MEMORY_BYTES:
            torch.cuda.empty_cache()

    def peak_bytes(self) -> int:
        return torch.cuda.max_memory_allocated()


class EmulatedRuntime(Runtime):
    """The CPU, claiming to be a GPU."""

    device = torch.device("cpu")
    lacks: re.Pattern[str] = re.compile(
        r"NVIDIA driver|not compiled with CUDA|'(CPU|CUDA)' backend|not implemented for|libcuda|CUDA build"
    )

    def __init__(self, source: str, timeout: float) -> None:
        self.emulation = Emulation()
        super().__init__(source, timeout)


class InterpreterRuntime(EmulatedRuntime):
    def __init__(self, source: str, timeout: float) -> None:
        super().__init__(source, timeout)
        self.libraries = EmulatedLibraries(timeout) if LANES in os.environ else None

    def interpret_triton(self, launches: Launches) -> None:
        if HAS_TRITON:
            self.interpreter = Interpreter(launches, self.timeout)


@contextlib.contextmanager
def differentiating() -> Iterator[None]:
    """Backward passes stay on the calling thread, where the checks and the compile notices are."""
    with torch.enable_grad(), torch.autograd.set_multithreading_enabled(False):
        yield


def _pin_full_precision() -> None:
    """Left on by one side, TF32 would pass for speed or for error.

    From 2.9 torch has two sets of switches. Its getters raise where they disagree, and the older ones leave
    the newer ones' defaults for whole backends in force.
    """
    backends: Any = torch.backends
    if hasattr(backends, "fp32_precision"):
        for scope in (backends, backends.cudnn, backends.mkldnn, backends.mkldnn.conv, backends.mkldnn.rnn):
            scope.fp32_precision = "none"
    torch.set_float32_matmul_precision("highest")
    backends.cudnn.allow_tf32 = False


def honour_request_for_tf32(source: str) -> None:
    """The pinned default of tl.dot would override even an explicit request, and so hide its error."""
    if re.search(r"\bdot\([^\n#]*allow_tf32\s*=\s*True", source):
        os.environ.pop("TRITON_F32_DEFAULT", None)
