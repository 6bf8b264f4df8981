"""The device that a worker runs on, and the conditions under which a row's code is called."""

import contextlib
import math
import os
import random
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import torch

from ..messages import Mode
from .emulation import Emulation
from .trees import map_tensors

_LARGE_BYTES = 64 << 20
_IDLE_MEMORY_BYTES = 2 << 30


class Runtime:
    def __init__(self, mode: Mode, threads: int, timeout: float = math.inf) -> None:
        self.mode, self.timeout = mode, timeout
        self.on_gpu = mode is Mode.GPU
        self.device = torch.device("cuda" if self.on_gpu else "cpu")
        self.emulation = None if self.on_gpu else Emulation()
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
        warnings.simplefilter("ignore")

    @contextlib.contextmanager
    def running_row(self) -> Iterator[None]:
        pin_precision()
        with torch.no_grad(), self.emulation or contextlib.nullcontext():
            yield

    def place(self, value: Any) -> Any:
        """A private copy on the device."""
        return map_tensors(lambda tensor: tensor.detach().to(self.device, copy=True), value)

    def synchronize(self) -> None:
        if self.on_gpu and torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
            torch.cuda.synchronize()

    def seed(self, number: int) -> None:
        random.seed(number)
        torch.default_generator.manual_seed(number)
        if self.on_gpu:
            torch.cuda.manual_seed(number)
        if numpy := sys.modules.get("numpy"):
            numpy.random.seed(number % 2**32)

    def trim_memory(self, handled_bytes: int) -> None:
        """Many workers share the GPU, so none may sit on a large cache after handling large tensors."""
        if not self.on_gpu or handled_bytes < _LARGE_BYTES:
            return
        if torch.cuda.memory_reserved() - torch.cuda.memory_allocated() > _IDLE_MEMORY_BYTES:
            torch.cuda.empty_cache()


@contextlib.contextmanager
def differentiating() -> Iterator[None]:
    """Backward passes stay on the calling thread, where the checks and the compile notices are."""
    with torch.enable_grad(), torch.autograd.set_multithreading_enabled(False):
        yield


def pin_precision() -> None:
    """Turns TF32 off before every call: left on by one side, it would pass for speed or for error."""
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False


def honour_request_for_tf32(source: str) -> None:
    """The pinned default of tl.dot would override even an explicit request, and so hide its error."""
    if re.search(r"\bdot\([^\n#]*allow_tf32\s*=\s*True", source):
        os.environ.pop("TRITON_F32_DEFAULT", None)
