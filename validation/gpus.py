"""Which of a machine's GPUs a run uses, and keeping other runs off them."""

import contextlib
import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .contract import SetupError
from .machine import Gpu, Machine

_VISIBLE = {"nvidia": "CUDA_VISIBLE_DEVICES", "amd": "HIP_VISIBLE_DEVICES"}


@dataclass(frozen=True, slots=True)
class Choice:
    gpu: Gpu
    variables: Mapping[str, str]  # under which a process sees this GPU alone
    lock_name: str


def choose(machine: Machine, most: int | None) -> list[Choice]:
    """Those of the first GPU's model, because timings are comparable only on one model."""
    gpus, variable = machine.gpus, _VISIBLE[machine.vendor or "nvidia"]
    visible = os.environ.get(variable) or os.environ.get(_VISIBLE["nvidia"])
    numbers = [part.strip() for part in visible.split(",")] if visible else map(str, range(len(gpus)))
    return [
        Choice(gpu, dict.fromkeys({variable, _VISIBLE["nvidia"]}, number), gpu.uuid or number)
        for number, gpu in zip(numbers, gpus, strict=False)
        if gpu.name == gpus[0].name
    ][:most]


@contextlib.contextmanager
def reserved(choices: Sequence[Choice], note: Callable[[str], None]) -> Iterator[None]:
    """Two runs on one GPU would spoil each other's timings. The locks die with their process."""
    with contextlib.ExitStack() as locks:
        # Each once and in one order, so that no run waits for itself, or for one that waits for it.
        for name in sorted({choice.lock_name for choice in choices}):
            lock = _open_lock(Path(tempfile.gettempdir(), f"kernel-release-{name}.lock"))
            locks.callback(os.close, lock)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                note(f"waiting for another run to finish with the {choices[0].gpu.name}")
                fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _open_lock(path: Path) -> int:
    try:
        # In /tmp, Linux refuses O_CREAT on another user's file.
        return os.open(path, os.O_RDONLY if path.exists() else os.O_CREAT, 0o644)
    except OSError as error:
        raise SetupError(f"{path}: cannot lock the GPU: {error.strerror}") from None
