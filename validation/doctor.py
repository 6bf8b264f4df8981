"""What this machine can judge, and what to install for the rest. Only a sandboxed child imports torch."""

import contextlib
import importlib.util
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .backends.base import Host, obstacle
from .compiling.emulator.tools import find_compiler
from .compiling.targets.names import parse_targets
from .compiling.targets.tools import Lack, Toolchain, find_toolchain
from .contract import Settings, cache_folder
from .sandbox import ChildFailure, Forkserver, Limits, Machine
from .sandbox.machine import gaps, probe
from .supervisor.dry_run import triton_obstacle

USUAL_TARGETS = ("gfx942", "gfx950", "sm_90")
# The oldest and the newest that have been tested. The judge hooks into private parts of both.
SUPPORTED = {"torch": ((2, 7), (2, 14)), "triton": ((3, 3), (3, 9))}

_GET_TORCH = "pip install torch"
_GET_TRITON = "pip install triton numpy"


@dataclass(frozen=True, slots=True)
class Capability:
    name: str
    available: bool
    detail: str
    remedy: str | None = None


def doctor(targets: str | Iterable[str] = ()) -> list[Capability]:
    """Tries each means for real: a small kernel is compiled for every target."""
    archs = parse_targets([targets] if isinstance(targets, str) else targets) or USUAL_TARGETS
    with contextlib.ExitStack() as stack:
        toolchains = stack.enter_context(ThreadPoolExecutor()).map(find_toolchain, archs)
        host, machine = stack.enter_context(Host(Settings(), lambda text: None)), None
        if not (trouble := obstacle()):
            try:
                machine = host.machine = probe(host.server(interpret=False))
            except ChildFailure as failure:
                trouble = f"torch cannot be started: {failure.message.splitlines()[-1]}"
        if machine:
            found = [Capability("torch", True, machine.torch), _versions(machine), *_running(machine)]
            found += [_triton_for(arch, host) for arch in archs]
        else:
            found = [
                Capability("torch", False, str(trouble), _GET_TORCH if sys.platform == "linux" else "Linux")
            ]
            names = [
                "gpu",
                "c++ on the gpu",
                "interpreter",
                "emulator",
                *(f"triton for {arch}" for arch in archs),
            ]
            found += [Capability(name, False, "it needs torch", _GET_TORCH) for name in names]
        found += [_cpp_for(arch, tools, machine) for arch, tools in zip(archs, toolchains, strict=True)]
    return [*found, _sandbox(machine), _cache()]


def _versions(machine: Machine) -> Capability:
    ranges = {name: "{} {}.{} to {}.{}".format(name, *old, *new) for name, (old, new) in SUPPORTED.items()}
    outside = [
        f"{name} {version}"
        for name, version in (("torch", machine.torch), ("triton", machine.triton))
        if version and not SUPPORTED[name][0] <= _release(version) <= SUPPORTED[name][1]
    ]
    if not outside:
        return Capability("versions", True, f"within {' and '.join(ranges.values())}")
    detail = f"not tested: {', '.join(outside)}; --self-test shows whether the judge works"
    return Capability("versions", False, detail, " and ".join(ranges.values()))


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _running(machine: Machine) -> Iterator[Capability]:
    if machine.gpus:
        yield Capability("gpu", True, ", ".join(f"{gpu.name} ({gpu.arch})" for gpu in machine.gpus))
    elif machine.vendor:
        yield Capability("gpu", False, "torch finds none", "a GPU and its driver")
    else:
        yield Capability("gpu", False, "torch is built for CPUs", "a GPU, and a CUDA or ROCm build of torch")
    has_ninja = shutil.which("ninja") or Path(sys.executable).with_name("ninja").exists()
    needs = {
        "a GPU": machine.gpus,
        "hipcc" if machine.vendor == "amd" else "nvcc": machine.compiler or not machine.vendor,
        "g++": shutil.which(os.environ.get("CXX", "c++")),
        "ninja": has_ninja,
    }
    if missing := ", ".join(name for name, is_there in needs.items() if not is_there):
        yield Capability("c++ on the gpu", False, f"it needs {missing}", missing)
    else:
        yield Capability("c++ on the gpu", True, str(machine.compiler))
    if machine.triton and importlib.util.find_spec("numpy"):
        yield Capability("interpreter", True, f"triton {machine.triton} runs kernels on the CPU")
    else:
        yield Capability("interpreter", False, "it needs triton and numpy", _GET_TRITON)
    if isinstance(tools := find_compiler(), Lack):
        yield Capability("emulator", False, tools.reason, tools.remedy)
    else:
        yield Capability("emulator", True, f"{tools.version} builds HIP and CUDA for the CPU")


def _triton_for(arch: str, host: Host) -> Capability:
    name, machine = f"triton for {arch}", host.machine
    try:
        reason = triton_obstacle(arch, host)
    except ChildFailure as failure:
        return Capability(name, False, f"the trial compile failed: {failure.message.splitlines()[-1]}")
    if reason:
        return Capability(
            name, False, reason, "a version of triton that does" if machine.triton else _GET_TRITON
        )
    return Capability(name, True, f"triton {machine.triton}")


def _cpp_for(arch: str, tools: Toolchain | Lack, machine: Machine | None) -> Capability:
    name = f"c++ for {arch}"
    if isinstance(tools, Lack):
        return Capability(name, False, tools.reason, tools.remedy)
    if machine is None:
        return Capability(name, False, f"{tools.version} works, but needs torch's headers", _GET_TORCH)
    return Capability(name, True, tools.version)


def _sandbox(machine: Machine | None) -> Capability:
    if sys.platform != "linux":
        return Capability("sandbox", False, "it needs Linux")
    try:
        means = machine.sandbox if machine else _means_without_torch()
    except ChildFailure as failure:
        return Capability("sandbox", False, failure.message.splitlines()[-1])
    detail = ", ".join(means) or "no confinement"
    if possible := gaps(means):
        remedy = "Linux 5.13 or later with Landlock and user namespaces enabled; or use a disposable machine"
        return Capability("sandbox", False, f"{detail}; rows can {', '.join(possible)}", remedy)
    return Capability("sandbox", True, detail)


def _means_without_torch() -> tuple[str, ...]:
    with (
        Forkserver(with_torch=False) as server,
        server.spawn("validation.sandbox.machine:Probe", Limits()) as child,
    ):
        return child.means


def _cache() -> Capability:
    folder, size = cache_folder(), 0
    for path in folder.rglob("*"):
        with contextlib.suppress(OSError):  # a run may be trimming it
            size += path.lstat().st_size if path.is_file() else 0
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if existing.is_dir() and os.access(existing, os.W_OK):
        return Capability("cache", True, f"{size / 2**20:,.1f} MB in {folder}")
    return Capability("cache", False, f"{folder} cannot be written", "set XDG_CACHE_HOME to another folder")
