"""The sandboxed end of a build for the emulator."""

import dataclasses
import shlex
from pathlib import Path
from typing import Any

import torch

from ...contract import SourceFile, from_json
from ..flags import HIP_COMPAT
from ..targets.names import is_amd, lanes_of, shared_memory_limit
from ..targets.tools import Toolchain
from ..worker import CLANG_MODULES, BuildWorker, ToolFailed, torch_host_flags
from .translate import translate

_HERE = Path(__file__).parent
# What rows include for the things that prepared.h has. Each is an empty file, ahead of any real one.
_STOOD_IN_FOR = """
    cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h math_constants.h
    vector_types.h vector_functions.h cuda_fp16.h cuda_bf16.h cooperative_groups.h cooperative_groups/reduce.h
    c10/cuda/CUDAStream.h c10/cuda/CUDAException.h c10/cuda/CUDAFunctions.h
    ATen/cuda/CUDAContext.h ATen/cuda/Exceptions.h ATen/cuda/Atomic.cuh THC/THCAtomics.cuh
    cublas_v2.h cudnn.h curand_kernel.h
""".split()  # noqa: SIM905 (the last three are often included and not used)

# Unoptimised, so that the code lies in the order of its source and every access in it is made.
_INSTRUMENTED = ("-O0", "-g1", "-gdwarf-4", "-fno-omit-frame-pointer", "-fsanitize=thread")
_CLANG = (
    *("-fsanitize-coverage=bb,trace-pc,no-prune", "-mllvm", "-tsan-instrument-read-before-write"),
    *("-fno-sanitize-thread-func-entry-exit", "-fno-strict-return", "-Wno-c++11-narrowing"),
    *CLANG_MODULES,
)
_GCC = ("-fsanitize-coverage=trace-pc", "--param=tsan-instrument-func-entry-exit=0", "-Wno-narrowing")


class EmulatorWorker(BuildWorker):
    def __init__(self, link: object, request: Any, arch: str, tools: Any, prepared: str) -> None:
        super().__init__(link, request, arch)
        found = from_json(Toolchain, tools)
        self._arch, self._prepared = arch, Path(prepared)
        self._program, self._is_clang = found.command, found.is_clang

    def prepare(self) -> str | None:
        """Leaves the runtime and the compiled headers in `build`, or returns the compiler's output."""
        for name in _STOOD_IN_FOR:
            (self._objects / "empty" / name).parent.mkdir(parents=True, exist_ok=True)
            (self._objects / "empty" / name).touch()
        header = _HERE / "include/emulator/prepared.h"
        if self._is_clang:
            headers = ["-fmodule-name=prepared", "-Xclang", "-emit-module", "-x", "c++", "-o", "prepared.pcm"]
            headers += ["-c", str(header.with_name("module.modulemap"))]
        else:
            (self._objects / "prepared.h").touch()  # g++ takes prepared.h.gch in its place
            headers = ["-x", "c++-header", "-o", "prepared.h.gch", str(header)]
        runtime = ["-O2", "-fno-omit-frame-pointer", "-c", str(_HERE / "runtime/runtime.cpp")]
        try:
            self._run(*self._plain_command, *runtime, "-o", "runtime.o")
            self._run(*self._row_command, *headers)
        except ToolFailed as failure:
            return str(failure)
        return None

    def build(self) -> str | None:
        files = tuple(SourceFile(file.path, translate(file.content)) for file in self._request.files)
        self._write_sources(dataclasses.replace(self._request, files=files))
        libraries = Path(torch.__file__).with_name("lib")
        try:
            objects = [self._compile_unit(number, unit) for number, unit in enumerate(self._request.units)]
            # The runtime goes first, since a row's global initialisers may use it.
            self._run(
                *(*self._program, "-shared", "-Wl,-Bsymbolic", str(self._prepared / "runtime.o"), *objects),
                *(
                    f"-L{libraries}",
                    "-lc10",
                    "-ltorch_cpu",
                    "-ltorch",
                    "-ltorch_python",
                    "-o",
                    "../library.so",
                ),
            )
        except ToolFailed as failure:
            return str(failure)
        return None

    def _compile_unit(self, number: int, unit: SourceFile) -> str:
        request, headers = self._request, _HERE / "include/emulator"
        if self._is_clang:
            prepared = [
                f"-fmodule-map-file={headers / 'module.modulemap'}",
                "-include",
                "emulator/prepared.h",
            ]
            prepared.append(f"-fmodule-file={self._prepared / 'prepared.pcm'}")
        else:
            prepared = ["-include", str(self._prepared / "prepared.h")]
        # Flags other than these are for a GPU's compiler. torch hands them to a shell, hence the split.
        own = shlex.split(" ".join([*request.host_flags, *request.device_flags]))
        self._run(
            *(*self._row_command, *prepared, "-include", "emulator/row.h", "-Wfatal-errors"),
            *(f"-DEMULATED_LANES={lanes_of(self._arch)}", f"-DEMULATED_AMD={is_amd(self._arch):d}"),
            f"-DEMULATED_SHARED_BYTES={shared_memory_limit(self._arch) or 64 << 10}",
            f"-ffile-prefix-map={self._sources}=/row",
            *(f"-I{folder}" for folder in (self._prepared / "empty", HIP_COMPAT)),
            *(f"-I{self._sources / path}" for path in request.include_paths),
            *(flag for flag in own if flag.startswith(("-D", "-U", "-I")) and flag[2:]),
            *(f"-DTORCH_EXTENSION_NAME={request.module}", "-x", "c++", "-c", str(self._sources / unit.path)),
            *("-o", f"{number}.o"),
        )
        return f"{number}.o"

    @property
    def _plain_command(self) -> list[str]:
        return [*self._program, *torch_host_flags(), "-fvisibility=hidden", f"-I{_HERE / 'include'}"]

    @property
    def _row_command(self) -> list[str]:
        own = _CLANG if self._is_clang else _GCC
        return [*self._plain_command, *_INSTRUMENTED, "-fno-threadsafe-statics", *own]
