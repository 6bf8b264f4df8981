"""The sandboxed end of a rehearsal: calls a row's model, and lets no kernel run."""

import contextlib
import importlib
import importlib.util
from collections.abc import Iterator
from typing import Any, NoReturn

import torch

from ..compiling.request import BuildRequest
from ..contract import Fact, Job, Stop, from_json, to_json
from ..messages import Mode, Setup
from ..sandbox.serve import Link
from ..workers import modules, state
from ..workers.blame import blaming
from ..workers.construction import construct
from ..workers.conventions import ADAPTERS
from ..workers.extensions import Extensions
from ..workers.launches import Launches
from ..workers.runtime import Runtime
from .rehearsal import Rehearsal
from .triton_launches import CompiledLaunches


class _Unbuilt:
    """Stands in for an extension until it is called."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise Stop("needs_gpu", "it calls a C++ extension, whose result only a GPU can give")


class _NotedExtensions(Extensions):
    def __init__(self, link: Link, runtime: Runtime) -> None:
        super().__init__(link, runtime, Launches(()))
        self.requests: dict[BuildRequest, None] = {}

    def load(self, request: BuildRequest) -> Any:
        self.requests[request] = None
        return _Unbuilt()


class RowWorker:
    def __init__(self, link: Link, arch: str) -> None:
        self._runtime = Runtime(Mode.COMPILE, threads=1)
        self._extensions = _NotedExtensions(link, self._runtime)
        self._launches = CompiledLaunches(link, arch) if importlib.util.find_spec("triton") else None

    def compile_canary(self) -> None:
        with blaming("runtime_error", self._runtime):
            importlib.import_module("validation.targets.canary").store_one[1,](torch.empty(1))

    def load(self, job: Any) -> int:
        """Returns the number of the task's cases."""
        row = from_json(Job, job)
        modules.write_files(row.files)
        adapter = ADAPTERS[row.convention]
        self._task = adapter.task(row, self._runtime)
        with self._running():
            loaded = adapter.load(row, self._task.module, self._extensions, self._runtime)
            model = construct(loaded.model_class, self._task.module, Setup(), self._runtime)
            state.move(model, self._runtime.device)
            self._call = loaded.caller(model)
        return len(self._task.case_bytes)

    def call(self, case: int) -> None:
        inputs = self._task.draw(case, 0)
        with self._running():
            self._call(*inputs)

    def report(self) -> Any:
        launches, findings = self._launches, list[Fact]()
        if launches and launches.error and not launches.resources:
            try:
                with self._running():
                    raise launches.error
            except Stop as stop:
                findings.append(stop.fact)
        resources = launches.resources if launches else ()
        return to_json(Rehearsal(tuple(findings), resources, tuple(self._extensions.requests)))

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with blaming("runtime_error", self._runtime), self._launches or contextlib.nullcontext():
                yield
        except Stop as stop:
            if self._launches and self._launches.read_unwritten:
                why = "its host code reads results of kernels that were not run, and then gave"
                raise Stop("needs_gpu", f"{why} {stop}") from None
            raise
