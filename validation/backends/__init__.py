"""The table of backends. A job runs on the first that this machine has and that accepts it.

Compile targets are backends too, but are asked for by name: see `target.Target`.
"""

from collections.abc import Iterable

from ..contract import Job, members
from .base import Backend, Host

BACKENDS: tuple[type[Backend], ...] = members(
    __name__,
    "gpu.GpuBackend",
    "cpu.HipEmulator",
    "cpu.CudaEmulator",
    "cpu.CpuBackend",
)


def find_backends(host: Host) -> list[Backend]:
    return [backend for kind in BACKENDS if (backend := kind.find(host))]


def choose(backends: Iterable[Backend], job: Job) -> Backend | None:
    return next((backend for backend in backends if backend.accepts(job)), None)
