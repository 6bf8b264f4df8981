"""A GPU that is not present: kernels are compiled for it, and not run."""

from ..compiling.builder import Builder
from ..compiling.request import BuildRequest
from ..compiling.targets.compiler import TargetCompiler
from ..compiling.targets.names import is_amd
from ..compiling.targets.tools import Lack, find_toolchain
from ..contract import Device, Job, Platform, core_count
from ..conventions import CONVENTIONS
from ..conventions.base import Subject
from ..languages import LANGUAGES
from .base import Backend, DeviceContext, Host


class Target(Backend):
    platform = Platform.TARGET
    runtime = "validation.worker.shared.runtime:EmulatedRuntime"
    runs_kernels = False

    def __init__(self, arch: str, host: Host) -> None:
        self.arch, self.tools = arch, find_toolchain(arch)
        self._may_run_python = host.settings.device is not Device.NONE
        # Installing a compiler changes the environment, so a verdict that only lacked one does not stand.
        super().__init__(
            arch, arch, host.machine, None if isinstance(self.tools, Lack) else self.tools.version
        )

    def open(self, host: Host) -> list[DeviceContext]:
        if isinstance(self.tools, Lack):
            host.note(f"no C++ is compiled for {self.arch}: {self.tools.reason}")
            return [DeviceContext(self, host)]
        compiler = TargetCompiler(host.server(interpret=False), host.machine, self.arch, self.tools)
        builder = Builder(compiler, host.settings.workers or core_count())
        return [DeviceContext(self, host, host.hold(builder))]

    def accepts(self, job: Job) -> bool:
        convention = CONVENTIONS[job.convention]
        return convention.subject is Subject.KERNEL and (
            self._may_run_python or bool(convention.extension(job))
        )

    def cannot_build(self, job: Job, request: BuildRequest) -> str | None:
        is_cuda = request.needs_toolkit and not request.is_hip
        if is_cuda and is_amd(self.arch) and not LANGUAGES[job.language].is_for_amd:
            return f"it is CUDA source, and {self.arch} is an AMD target"
        return f"{self.tools.reason}; see `release doctor`" if isinstance(self.tools, Lack) else None
