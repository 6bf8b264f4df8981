"""What is added to a request's own flags on this machine. Runs in the sandbox, beside torch."""

import dataclasses
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from ..contract import SourceFile
from .request import BuildRequest

SHIM = Path(__file__).with_name("launch_shim.cpp")
HIP_COMPAT = Path(__file__).with_name("hip_compat")

_LIBRARY_HEADERS = ("cublas_v2.h", "cusparse.h", "cusolverDn.h", "curand.h", "cufft.h", "cudnn.h", "nvrtc.h")
_CLANG_ONLY = re.compile(
    r"--(offload-arch|amdgpu-target)=|-m|-f|-W|-R|--(no-)?(gpu|hip|rocm)-|-?amdgpu-|--amdgpu-"
)


def arch_variables(arch: str) -> dict[str, str]:
    if capability := re.fullmatch(r"sm_(\d+)(\d[a-z]?)", arch):
        return {"TORCH_CUDA_ARCH_LIST": ".".join(capability.groups())}
    return {"PYTORCH_ROCM_ARCH": arch}


def wrap_flag() -> str:
    names = re.findall(r"^WRAP_\w+\((\w+)\)", SHIM.read_text(), re.MULTILINE)
    return "-Wl," + ",".join(f"--wrap={name}" for name in names)


def as_cuda(request: BuildRequest) -> BuildRequest:
    """HIP for nvcc. Torch knows device code by its suffix, so each .hip unit gets a .cu that includes it."""
    hip = [unit.path for unit in request.units if unit.path.endswith(".hip")]
    stubs = (SourceFile(f"{path}.cu", f'#include "{Path(path).name}"\n') for path in hip)
    flags = ["--use_fast_math" if flag == "-ffast-math" else flag for flag in request.device_flags]
    uses_blas = any("hipblas" in file.content for file in request.files)
    return dataclasses.replace(
        request,
        files=(*request.files, *stubs),
        included_only=(*request.included_only, *hip),
        include_paths=(*request.include_paths, str(HIP_COMPAT)),
        device_flags=(
            *(flag for flag in flags if not _CLANG_ONLY.match(flag)),
            # Under ROCm, torch's own headers bring in the runtime, half and bfloat16.
            "--pre-include=hip/hip_runtime.h,hip/hip_fp16.h,hip/hip_bf16.h",
            "-U__CUDA_NO_BFLOAT16_CONVERSIONS__",
            "--extended-lambda",
        ),
        link_flags=(*request.link_flags, *(["-lcublas"] if uses_blas else [])),
    )


def with_wheels(request: BuildRequest, toolkit: Path, links: Path) -> BuildRequest:
    """Takes the headers and libraries that the toolkit lacks from NVIDIA's wheels beside torch."""
    missing = [name for name in _LIBRARY_HEADERS if not (toolkit / "include" / name).exists()]
    folders = [folder for folder in _wheels("include") if any((folder / name).exists() for name in missing)]
    includes = tuple(flag for folder in folders for flag in ("-isystem", str(folder)))
    links.mkdir(exist_ok=True)
    for library in (library for folder in _wheels("lib") for library in sorted(folder.glob("lib*.so.*"))):
        name = library.name.partition(".so.")[0] + ".so"  # wheels lack the name that -l looks for
        if not any((folder / name).exists() for folder in (links, toolkit / "lib64", toolkit / "lib")):
            (links / name).symlink_to(library)
    return dataclasses.replace(
        request,
        host_flags=(*request.host_flags, *includes),
        device_flags=(*request.device_flags, *includes),
        link_flags=(*request.link_flags, f"-L{links}"),
    )


def _wheels(part: str) -> Iterator[Path]:
    for folder in sys.path:
        yield from sorted(Path(folder).glob(f"nvidia/*/{part}"))
