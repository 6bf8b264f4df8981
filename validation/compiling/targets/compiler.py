"""C++ for a target, in the builder's batches and cache. The product is a list of kernels, not a library."""

import dataclasses
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...contract import KernelResources, Stop, digest, from_json, to_json, to_line
from ...sandbox import ChildFailure, Ending, Forkserver, Machine
from ..compiler import Compiler, Failure
from ..request import Build, BuildRequest
from .names import is_amd
from .tools import Toolchain

STAND_INS = Path(__file__).with_name("stand_ins")

_RECIPE = 1  # raise it when a change in worker.py makes cached results wrong
_SECONDS, _SECONDS_PER_MODULE = 900.0, 15.0


@dataclass(frozen=True, slots=True)
class Compiled:
    kernels: tuple[KernelResources, ...] = ()
    log: str | None = None  # of the step that failed


class TargetCompiler(Compiler):
    role = "validation.compiling.targets.worker:TargetWorker"

    def __init__(self, server: Forkserver, machine: Machine, arch: str, tools: Toolchain) -> None:
        super().__init__(server, machine, arch)
        self.readable, self.arguments = tools.folders, {"tools": to_json(tools)}
        stand_ins = [path.read_text() for path in sorted(STAND_INS.rglob("*.h"))]
        self.identity = digest(self.identity, "target", _RECIPE, tools.version, stand_ins)

    def ports(self, request: BuildRequest) -> bool:
        return request.is_hip and not is_amd(self._arch)

    def require_tools(self, request: BuildRequest) -> None:
        """They were found before this was made, and any build of torch will do."""

    def build(self, request: BuildRequest, modules: Sequence[str]) -> bytes | Failure:
        with self._worker(request) as child:
            try:
                answer = self._ask(child, "compile", _SECONDS + _SECONDS_PER_MODULE * len(modules))
            except ChildFailure as failure:
                if failure.ending not in (Ending.TIMEOUT, Ending.OVER_LIMIT):
                    raise
                code = "unsupported" if len(modules) < 2 else "machine_fault"  # the latter halves a batch
                return Failure(failure.message, stop=Stop(code, f"the compiler was stopped: {failure}"))
        compiled = from_json(Compiled, answer)
        if (log := compiled.log) is None:
            return to_line(compiled).encode()
        return Failure.from_log(log, request, child.scratch)


def kernels_of(build: Build) -> list[KernelResources]:
    """Those of one request, named as they would be outside its batch."""
    if build.library is None:
        return []
    kernels = from_json(Compiled, json.loads(Path(build.library).read_bytes())).kernels
    if not (build.batch and build.module):
        return list(kernels)
    namespace = re.compile(rf"{build.module}::|{len(build.module)}{build.module}")
    return [
        dataclasses.replace(kernel, kernel=namespace.sub("", kernel.kernel))
        for kernel in kernels
        if namespace.search(kernel.kernel)
    ]
