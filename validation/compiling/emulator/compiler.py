"""The emulator's compiler, seen from outside the sandbox. Torch's headers are compiled once, and kept."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ...contract import Stop, cache_folder, digest, to_json
from ...sandbox import Forkserver, Machine
from .. import diagnostics
from ..compiler import Compiler, Failure
from ..request import BuildRequest
from ..targets.tools import Toolchain

_PREPARING_SECONDS = 900.0
_KEPT_PREPARATIONS = 3  # each takes 200 MB with clang, and 800 MB with g++


class EmulatorCompiler(Compiler):
    role = "validation.compiling.emulator.worker:EmulatorWorker"
    builds_batches = False

    def __init__(self, server: Forkserver, machine: Machine, arch: str, tools: Toolchain) -> None:
        super().__init__(server, machine, arch)
        here = Path(__file__).parent
        sources = [here / "worker.py", *sorted(here.glob("runtime/*")), *sorted(here.glob("include/**/*.h"))]
        own = [path.read_text() for path in sources]
        key = digest(machine.python, machine.torch, machine.vendor, tools, own, sys.prefix, str(here))
        self._prepared = (cache_folder() / "emulator").resolve() / key
        self.identity = digest(self.identity, "emulator", key, (here / "translate.py").read_text())
        self.readable = (*tools.folders, str(self._prepared.parent))
        self.arguments = {"tools": to_json(tools), "prepared": str(self._prepared)}

    def ports(self, request: BuildRequest) -> bool:
        return False

    def require_tools(self, request: BuildRequest) -> None:
        """They were found before this was made, and any build of torch will do."""

    def build(self, request: BuildRequest, modules: Sequence[str]) -> bytes | Failure:
        self._prepare()
        return super().build(request, modules)

    def _prepare(self) -> None:
        """No row's code is in the process that makes what all rows share."""
        import fcntl  # Windows lacks it, and runs no kernel

        home = self._prepared.parent
        home.mkdir(parents=True, exist_ok=True)
        with (home / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self._prepared.is_dir():
                with self._worker(BuildRequest(())) as child, tempfile.TemporaryDirectory(dir=home) as moved:
                    if log := self._ask(child, "prepare", _PREPARING_SECONDS):
                        why = diagnostics.summary(log, str(child.scratch))
                        raise diagnostics.machine_problem(log, BuildRequest(())) or Stop(
                            "needs_gpu", f"the emulator does not compile with this torch: {why}"
                        )
                    Path(shutil.move(child.scratch / "build", moved)).rename(self._prepared)
            self._prepared.touch()
            by_age = sorted(filter(Path.is_dir, home.iterdir()), key=lambda path: -path.stat().st_mtime)
            for old in by_age[_KEPT_PREPARATIONS:]:
                shutil.rmtree(old, ignore_errors=True)
