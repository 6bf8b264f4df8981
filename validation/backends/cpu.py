"""The CPU: Triton in its interpreter, and ranks on gloo."""

from typing import Self

from ..contract import Platform
from .base import Backend, DeviceContext, Host


class CpuBackend(Backend):
    platform = Platform.CPU
    runtime = "validation.worker.shared.runtime:InterpreterRuntime"
    interprets_triton = is_slow = True

    @classmethod
    def find(cls, host: Host) -> Self:
        return cls("cpu", None, host.machine)

    def open(self, host: Host) -> list[DeviceContext]:
        return [DeviceContext(self, host)]
