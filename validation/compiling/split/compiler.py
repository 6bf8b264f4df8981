"""The split build, seen from outside the sandbox. It can only succeed: a failure goes to torch's build."""

import contextlib
import functools
import logging
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ...contract import Stop, cache_folder, digest, to_json
from ...sandbox import Forkserver, Machine
from .. import diagnostics
from ..compiler import Compiler, Failure
from ..emulator.tools import find_compiler
from ..prepared import keep_prepared
from ..request import BuildRequest
from ..rewriting import Unreadable
from ..targets.tools import Toolchain
from .plan import Header, plan_of

_log = logging.getLogger(__name__)

_ROLE = "validation.compiling.split.worker:SplitWorker"
_PREPARING_SECONDS = 900.0
_KEPT_PREPARATIONS = 12  # a header takes 100 MB with clang, and 500 MB with g++


class SplitCompiler(Compiler):
    builds_batches = False

    def __init__(self, server: Forkserver, machine: Machine, arch: str, tools: Toolchain) -> None:
        super().__init__(server, machine, arch)
        here = Path(__file__).parent
        own = {path.name: path.read_text() for path in [*here.glob("*.py"), *here.glob("include/**/*.h")]}
        preparing = [own[name] for name in ("worker.py", "tensors.h", "bindings.h")]
        self._headers_key = digest(self.identity, tools, preparing, sys.prefix, str(here))
        self.identity = digest(self.identity, tools, sorted(own.items()))
        self._home = (cache_folder() / "headers").resolve()
        self._home.mkdir(parents=True, exist_ok=True)
        self.readable, self._tools = (*tools.folders, str(self._home)), to_json(tools)
        self._is_clang = tools.is_clang
        self._unprepared: set[Path] = set()

    def build_split(self, request: BuildRequest, modules: Sequence[str]) -> bytes | None:
        try:
            wanted = [unit.header for unit in plan_of(request).hosts]
            with ThreadPoolExecutor() as preparers:  # so that the first build waits for the slowest alone
                surveying = preparers.submit(self._prepared, "survey_torch")
                headers, survey = list(preparers.map(self._header, wanted)), surveying.result()
            with self._worker(request, _ROLE, tools=self._tools) as child:
                outcome = self._library(
                    child, request, modules, "build_split", headers=headers, survey=survey
                )
        except (Unreadable, Stop) as reason:
            outcome = Failure(str(reason))
        if isinstance(outcome, Failure):
            _log.debug("%s is not split: %s", digest(self.identity, request), outcome.message)
            return None
        return outcome

    def _header(self, header: Header | None) -> str | None:
        if header and self._is_clang:  # which, unlike g++, takes one header at any level of optimisation
            header = Header(header.name, tuple(flag for flag in header.flags if not flag.startswith("-O")))
        return self._prepared("prepare_header", header=to_json(header)) if header else None

    def _prepared(self, method: str, **arguments: Any) -> str:
        folder = self._home / digest(self._headers_key, method, arguments)
        keep_prepared(
            folder, functools.partial(self._preparing, folder, method, arguments), _KEPT_PREPARATIONS
        )
        return str(folder)

    @contextlib.contextmanager
    def _preparing(self, folder: Path, method: str, arguments: dict[str, Any]) -> Iterator[Path]:
        """No row's code is in the process that makes what all rows share."""
        if folder in self._unprepared:
            raise Unreadable("its headers could not be prepared")
        with self._worker(BuildRequest(()), _ROLE, tools=self._tools) as child:
            if log := self._ask(child, method, _PREPARING_SECONDS, **arguments):
                self._unprepared.add(folder)
                raise Unreadable(diagnostics.summary(log, str(child.scratch)))
            yield child.scratch / "build"


def quickest_compiler(server: Forkserver, machine: Machine, arch: str) -> Compiler:
    if machine.vendor == "nvidia" and isinstance(tools := find_compiler(), Toolchain):
        return SplitCompiler(server, machine, arch, tools)
    return Compiler(server, machine, arch)
