"""Loads a built library into this process, with a view of its launch counters."""

import ctypes
import importlib.machinery
import importlib.util
from pathlib import Path
from types import ModuleType

import torch

from .request import Build


class LaunchState(ctypes.Structure):
    """The struct in launch_shim.cpp. Members of one batch share it within a process."""

    launches: int  # suppressed ones included
    failed_launches: int
    last_error: int
    suppress: int  # while non-zero, launches are skipped and report success

    _fields_ = tuple(
        (name, ctypes.c_longlong) for name in ("launches", "failed_launches", "last_error", "suppress")
    )


def load(build: Build) -> tuple[ModuleType | str, LaunchState]:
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
