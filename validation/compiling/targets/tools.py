"""Finds a compiler that works for a target. It needs neither torch nor a GPU."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...contract import cache_folder
from ..flags import python_headers
from .names import is_amd

_CANARY = "#include <Python.h>\n__global__ void canary(float* x) { x[threadIdx.x] = expf(x[0]); }\n"
_CLANGS = ("amdclang++", "clang++-19", "clang++-20", "clang++")
_UNKNOWN_TARGET = re.compile(r"(?i)unsupported (?:\w+ )?gpu arch|invalid target ID|not defined for option")
_GET_HIP = "ROCm; or Debian's clang-19 and libamdhip64-dev, with conda-forge's rocm-device-libs 6.4"
_GET_CUDA = "the CUDA toolkit and g++; set CUDA_HOME if nvcc is not on the PATH"


@dataclass(frozen=True, slots=True)
class Toolchain:
    command: tuple[str, ...]  # compiles device source for the target
    version: str
    folders: tuple[str, ...]  # that a sandbox must be able to read
    toolkit: str = ""  # where nvcc takes its headers from; the nvcc on the PATH may be a wrapper

    @property
    def is_clang(self) -> bool:
        return self.version.startswith("clang")


@dataclass(frozen=True, slots=True)
class Lack:
    reason: str
    remedy: str


def find_toolchain(arch: str) -> Toolchain | Lack:
    """The first that compiles a small kernel, so that a broken installation is never put down to a row."""
    lacks = []
    for command, folders in _hip_commands(arch) if is_amd(arch) else _cuda_commands(arch):
        status, log = _try_canary(command, arch)
        name = _version(command[0])
        if status == 0:
            if hip := re.search(r"HIP (\d+\.\d+)", log):
                return Toolchain(command, f"{name}, HIP {hip[1]}", folders)
            headers = re.search(r'INCLUDES="-I([^"]+)"', log)
            toolkit = Path(headers[1]).resolve().parent if headers else Path(command[0]).resolve().parents[1]
            return Toolchain(command, name, folders, str(toolkit))
        lacks.append(_lack(name, log, arch))
    if lacks:
        return lacks[0]
    if is_amd(arch):
        return Lack("neither hipcc nor clang was found", _GET_HIP)
    return Lack("nvcc was not found", _GET_CUDA)


def _cuda_commands(arch: str) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    for nvcc in _programs(("nvcc",), ("CUDA_HOME", "CUDA_PATH"), "/usr/local/cuda"):
        yield (nvcc, f"-gencode=arch={arch.replace('sm', 'compute')},code={arch}"), home_of(nvcc)


def _hip_commands(arch: str) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    prefixes = (Path("/opt/rocm-device-libs"), cache_folder() / "rocm-device-libs")
    places = [os.environ.get("HIP_DEVICE_LIB_PATH"), *(prefix / "lib/amdgcn/bitcode" for prefix in prefixes)]
    bitcode = [str(place) for place in places if place and Path(place, "ocml.bc").is_file()][:1]
    for program in _programs(("hipcc", *_CLANGS), ("ROCM_PATH", "ROCM_HOME", "HIP_PATH"), "/opt/rocm"):
        command = (program, "-x", "hip", f"--offload-arch={arch}")
        if Path(program).name.startswith("clang") and bitcode:
            yield (*command, f"--rocm-device-lib-path={bitcode[0]}"), (*home_of(program), *bitcode)
        else:
            yield command, home_of(program)


def _programs(names: tuple[str, ...], variables: tuple[str, ...], usual_home: str) -> list[str]:
    homes = [f"{home}/bin" for variable in variables if (home := os.environ.get(variable))]
    search = os.pathsep.join([*homes, os.environ.get("PATH", ""), f"{usual_home}/bin"])
    return [program for name in names if (program := shutil.which(name, path=search))]


def home_of(program: str) -> tuple[str, ...]:
    """Its installation, unless that would open the user's whole home to a sandbox."""
    home = Path(program).resolve().parents[1]
    return () if (Path.home() / ".local").resolve().is_relative_to(home) else (str(home),)


def _try_canary(command: tuple[str, ...], arch: str) -> tuple[int, str]:
    report = '#include <hip/hip_runtime.h>\n#define S(x) #x\n#define V(a, b) "HIP " S(a) "." S(b)\n'
    report += "#pragma message(V(HIP_VERSION_MAJOR, HIP_VERSION_MINOR))\n"
    flags = ("--cuda-device-only", "-S") if is_amd(arch) else ("-cubin", "--verbose")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "canary.cu").write_text((report if is_amd(arch) else "") + _CANARY)
        return _run([*command, *flags, f"-I{python_headers()}", "canary.cu", "-o", "canary.out"], folder)


def _version(program: str) -> str:
    name = re.sub(r"\+\+.*", "", Path(program).name)
    number = re.search(r"(?:, V|HIP version: |clang version )(\d[\d.]*\d)", _run([program, "--version"])[1])
    return f"{name} {number[1]}" if number else name


def _lack(name: str, log: str, arch: str) -> Lack:
    if _UNKNOWN_TARGET.search(log):
        return Lack(
            f"{name} does not know {arch}", f"a version of {'ROCm' if is_amd(arch) else 'CUDA'} that does"
        )
    if re.search(r"Python.h\W+(?:No such file|file not found)", log):
        return Lack("Python's headers were not found", "Python's development package, such as python3-dev")
    error = re.search(r"(?:error|fatal) *: *([^;\n]*)", log)
    cause = re.sub(r"/\S*/", "", error[1] if error else log.strip()[-200:])  # evidence holds no local path
    return Lack(f"{name} cannot compile for {arch}: {cause}", _GET_HIP if is_amd(arch) else _GET_CUDA)


def _run(command: list[str], folder: str | None = None) -> tuple[int, str]:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    except OSError as error:
        return 1, f"error: {error.strerror}"
    return done.returncode, done.stdout + done.stderr
