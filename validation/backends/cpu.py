"""The CPU: HIP and CUDA in the emulator, Triton in its interpreter, and ranks on gloo."""

from typing import Self

from ..compiling.builder import Builder
from ..compiling.emulator.compiler import EmulatorCompiler
from ..compiling.emulator.tools import find_compiler
from ..compiling.targets.names import is_amd, lanes_of, parse_targets
from ..compiling.targets.tools import Lack, Toolchain
from ..contract import Job, Platform, core_count
from ..conventions import CONVENTIONS
from ..conventions.base import Subject
from ..languages import LANGUAGES
from ..worker.messages import LANES
from .base import Backend, DeviceContext, Host


class CpuBackend(Backend):
    platform = Platform.CPU
    runtime = "validation.worker.shared.runtime:InterpreterRuntime"
    interprets_triton = is_slow = True
    work_limits = (2**21, 2**25, 2**29)

    @classmethod
    def find(cls, host: Host) -> Self | None:
        return cls("cpu", None, host.machine)

    def open(self, host: Host) -> list[DeviceContext]:
        return [DeviceContext(self, host)]


class CudaEmulator(CpuBackend):
    runs_cpp = emulates_cpp = True
    work_limits = (2**18, 2**22, 2**27)

    def __init__(self, arch: str, tools: Toolchain, host: Host) -> None:
        super().__init__(f"cpu ({arch}, {lanes_of(arch)} lanes)", arch, host.machine, tools.version)
        self._arch, self._tools = arch, tools

    @classmethod
    def find(cls, host: Host) -> Self | None:
        return None if isinstance(tools := find_compiler(), Lack) else cls(cls._arch_for(host), tools, host)

    @staticmethod
    def _arch_for(host: Host) -> str:
        return "sm_90"

    def open(self, host: Host) -> list[DeviceContext]:
        compiler = EmulatorCompiler(host.server(interpret=True), host.machine, self._arch, self._tools)
        builder = Builder(compiler, host.settings.workers or core_count())
        return [DeviceContext(self, host, host.hold(builder))]

    def accepts(self, job: Job) -> bool:
        convention, language = CONVENTIONS[job.convention], LANGUAGES[job.language]
        has_cpp = language.is_cpp or convention.extension(job) or "cpp_extension" in job.kernel_code
        is_for_it = language.is_for_amd == is_amd(self._arch)
        return bool(has_cpp) and is_for_it and convention.subject is Subject.KERNEL

    def variables_for(self, job: Job) -> dict[str, str]:
        return {LANES: str(lanes_of(self._arch))}


class HipEmulator(CudaEmulator):
    @staticmethod
    def _arch_for(host: Host) -> str:
        return next(filter(is_amd, parse_targets(host.settings.targets)), "gfx942")
