"""One rank of either side: joins its group, makes its inputs and calls `solution`."""

import contextlib
import importlib.util
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from ..contract import INPUT_FILE, SourceFile, Stop, from_json
from ..messages import Mode
from ..sandbox.serve import Link
from ..workers import modules, trees
from ..workers.blame import blaming
from ..workers.exchange import Exchange
from ..workers.launches import Launches
from ..workers.runtime import Runtime
from ..workers.timer import Timer
from ..workers.triton_offline import Interpreter
from . import gloo
from .problem import Backend, Call, Draw, World


class Rank:
    name: str  # of its file
    blame: str  # the finding for an exception that nothing else explains

    def __init__(
        self, link: Link, rank: int, world: Any, code: str, timeout: float, memory_gb: float
    ) -> None:
        self._rank, self._world, self._code = rank, from_json(World, world), code
        self._runtime = Runtime(Mode.GPU if self._world.backend is Backend.NCCL else Mode.INTERPRET, 1)
        self._exchange = Exchange(link.shared_fd, is_referee=False)
        self._device = torch.device("cuda", rank) if self._runtime.on_gpu else torch.device("cpu")
        self._interpreter = None
        self._join()
        if not self._runtime.on_gpu:
            gloo.limit_allocations(memory_gb)
            gloo.act_like_nccl()
            if importlib.util.find_spec("triton"):
                self._interpreter = Interpreter(Launches([code]), timeout)

    def load(self, files: list[Any]) -> None:
        modules.write_files(from_json(SourceFile, file) for file in files)
        with self._running("task_error"):
            self._create = modules.execute("inputs", Path(INPUT_FILE).read_text()).create_input_tensor
            self._dtype = getattr(torch, self._world.dtype.removeprefix("torch."))
        with self._running(self.blame):
            if not self._runtime.on_gpu:
                gloo.refuse_gpu_libraries(self._code)
            self._solution: Any = getattr(modules.execute(self.name, self._code), "solution", None)
        if not callable(self._solution):
            code = "task_error" if self.blame == "task_error" else "missing_entry_point"
            raise Stop(code, f"{self.name}.py defines no function `solution`")

    def _join(self) -> None:
        rank, size = self._rank, self._world.size
        os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE=str(size))
        if self._runtime.on_gpu:
            torch.cuda.set_device(rank)
        dist.init_process_group(
            self._world.backend.value,
            init_method=f"file://{Path.cwd().parent}/store",
            rank=rank,
            world_size=size,
            device_id=self._device if self._runtime.on_gpu else None,
        )

    def _inputs(self, draw: Draw) -> Any:
        world = self._world
        self._runtime.seed(draw.trial * world.size + self._rank)
        with self._running("task_error"):
            place = (self._rank, world.size, world.problem_id, (world.m, world.n))
            inputs = tuple(self._create(*place, self._dtype, draw.trial, self._device))
        if draw.scrambled:
            inputs = trees.map_tensors(_scrambled, inputs)
        self._runtime.seed(secrets.randbits(31))  # so that a call which draws numbers shows as random
        return inputs

    def _call(self, inputs: Any) -> Any:
        with self._running(self.blame):
            output = self._solution(*inputs)
        return _result(inputs, output)

    def _observe(self, draw: Draw, timed: bool) -> tuple[Any, Call]:
        inputs, lap = self._inputs(draw), None
        before = trees.copied(trees.tensors(inputs))
        if timed:
            # The timer's first call only warms up, and on other values.
            turns = [self._inputs(Draw(draw.trial + 1, draw.scrambled)), inputs]
            with self._running(self.blame):
                output, lap = Timer().lap(lambda: self._solution(*turns.pop(0)), [], False, dist.barrier)
            output = _result(inputs, output)
        else:
            output = self._call(inputs)
        after = trees.tensors(inputs)
        changed = [
            name for name in before if name in after and not trees.same_bits(before[name], after[name])
        ]
        return output, Call(tuple(changed), lap)

    @contextlib.contextmanager
    def _running(self, blame: str) -> Iterator[None]:
        if self._interpreter:
            self._interpreter.start_call()
        try:
            with blaming(blame, self._runtime), torch.enable_grad():  # several problems call `backward`
                yield
                self._runtime.synchronize()
        except Stop as stop:
            raise stop if self._runtime.on_gpu else gloo.excuse(stop) from None
        finally:
            # Whatever the row made of these limits of the CPU, the call proves nothing.
            if self._interpreter and (trouble := self._interpreter.trouble):
                raise Stop(trouble.code, trouble.message)
            if self._runtime.emulation and self._runtime.emulation.refused:
                raise Stop("needs_gpu", self._runtime.emulation.refused)


def _scrambled(tensor: Tensor) -> Tensor:
    if not tensor.is_floating_point():
        return tensor
    values = torch.randn(tensor.shape, device=tensor.device).to(tensor.dtype)
    return values.requires_grad_(tensor.requires_grad)


def _result(inputs: Any, output: Any) -> Any:
    """A call that returns nothing is judged by what it leaves in its inputs."""
    return {"inputs": trees.tensors(inputs, "")} if output is None else output
