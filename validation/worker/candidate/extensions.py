"""Routes a candidate's C++ builds to the supervisor, which batches and caches them, and loads the result."""

import ctypes
import importlib.machinery
import importlib.util
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch.utils import cpp_extension

from ...compiling import sources
from ...compiling.request import Build, BuildRequest
from ...contract import Stop, from_json, to_json
from ...sandbox import Link
from ..shared.launches import Launches
from ..shared.runtime import Runtime


class CompilationError(RuntimeError):
    """A RuntimeError, as torch raises, so that a row's own fallback works as it would."""


class Extensions:
    def __init__(self, link: Link, runtime: Runtime, launches: Launches) -> None:
        self._link, self._runtime, self._launches = link, runtime, launches
        for name, request in (("load_inline", sources.for_load_inline), ("load", sources.for_load)):
            setattr(cpp_extension, name, self._loader(request))

    def load(self, request: BuildRequest) -> Any:
        if self._runtime.emulation and not self._runtime.libraries:
            self._runtime.emulation.refused = "it builds a C++ extension"
            raise Stop("needs_gpu", self._runtime.emulation.refused)
        build = from_json(Build, self._link.notify("build", request=to_json(request))["build"])
        if build.library is None:
            raise CompilationError(build.error)
        module, counters = load_library(build)
        self._launches.add_library(build.library, counters)
        if self._runtime.libraries:
            self._runtime.libraries.add(build.library)
        return module

    def _loader(self, request: Callable[..., BuildRequest]) -> Callable[..., Any]:
        return lambda *arguments, **options: self.load(request(*arguments, **options))


class LaunchState(ctypes.Structure):
    """The struct in launch_shim.cpp. Members of one batch share it within a process."""

    launches: int  # suppressed ones included
    failed_launches: int
    last_error: int
    suppress: int  # while non-zero, launches are skipped and report success

    _fields_ = tuple(
        (name, ctypes.c_longlong) for name in ("launches", "failed_launches", "last_error", "suppress")
    )


def load_library(build: Build) -> tuple[ModuleType | str, LaunchState]:
    """Like torch's `load`: the module, or the path of a library that only registers operators."""
    if build.library is None:
        raise ValueError(f"there is no library to load: {build.error}")
    loaded: ModuleType | str = build.library
    if build.module is None:
        torch.ops.load_library(build.library)  # type: ignore[no-untyped-call]
    else:
        # pybind11 remembers modules by their full name, and many libraries call theirs `kernel`.
        name = f"library_{Path(build.library).stem}.{build.module}"
        loader = importlib.machinery.ExtensionFileLoader(name, build.library)
        loaded = importlib.util.module_from_spec(
            importlib.machinery.ModuleSpec(name, loader, origin=build.library)
        )
        loader.exec_module(loaded)
    return loaded, LaunchState.in_dll(ctypes.CDLL(build.library), "kernel_release_launches")
