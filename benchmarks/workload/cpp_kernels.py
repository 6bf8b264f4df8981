"""CUDA and HIP extension files, with the blemishes of real data at about their real rates."""

import random
import re

from benchmarks.workload.tasks import Case, Task, render
from validation.contract import Convention, Job, Language

_USUAL = ("torch/extension.h", "cuda.h", "cuda_runtime.h")
_INCLUDES = (
    _USUAL,
    (*_USUAL, "vector"),
    ("torch/extension.h", "cuda_runtime.h", "cmath", "algorithm"),
    (*_USUAL, "cuda_fp16.h", "limits"),
    ("torch/extension.h", "ATen/cuda/CUDAContext.h", "cuda_runtime.h"),
    (*_USUAL, "ATen/cuda/CUDAContext.h", "c10/cuda/CUDAGuard.h"),
)
_IN_HIP = {
    "#include <cuda.h>\n": "",
    "cuda_runtime.h": "hip/hip_runtime.h",
    "cuda_fp16.h": "hip/hip_fp16.h",
    "ATen/cuda/CUDAContext.h": "ATen/hip/HIPContext.h",
    "c10/cuda/CUDAGuard.h": "c10/hip/HIPGuard.h",
    "at::cuda::getCurrentCUDAStream": "at::hip::getCurrentHIPStream",
    "__shfl_down_sync(0xffffffffu, ": "__shfl_down(",
    "cudaStream_t": "hipStream_t",
    "cudaError_t": "hipError_t",
    "cudaGet": "hipGet",
    "cudaSuccess": "hipSuccess",
}
_LAUNCH = re.compile(r"(\w+(?:<\w+>)?)<<<(.*?)>>>\(")

# One of each in every 64 kernels. These are always CUDA, so no failure is put down to the port.
_PERIOD = 64
_MISTYPED, _WRONG = 9, (2, 35)
_EDITS = {
    _MISTYPED: ("CHECK_INPUT(bias);", "CHECK_INPUT(bias_tensor);"),
    2: ("value * T(kScale)", "value + T(kScale)"),
    35: ("value * T(kScale)", "fabs(value) * T(kScale) * T(0.5)"),
    # Of 128 real kernels, 3 have constant memory, 2 assembly, 2 C linkage and 4 another bar to sharing.
    10: ("constexpr double kScale", "__constant__ double kScale"),
    17: ("return threadIdx.x % warpSize;", 'int id; asm("mov.u32 %0, %%laneid;" : "=r"(id)); return id;'),
    33: ("static const char* const kName =", "static const std::string kName ="),
    18: ("__device__ __forceinline__ int lane_index", 'extern "C" __device__ int lane_index'),
}


def cpp_cases(count: int, variants: int, most_rows: int = 1024) -> list[Case]:
    return [_case(number, Task(number // variants, most_rows)) for number in range(count)]


def _case(number: int, task: Task) -> Case:
    draw, place = random.Random(number), number % _PERIOD
    name = f"{task.family}_{task.activation.name}_{number}"
    includes = draw.choice(_INCLUDES)
    code = render(
        "frame.cu",
        name=name,
        includes="\n".join(f"#include <{header}>" for header in includes),
        activation=task.activation.cpp,
        scale=task.scale,
        threads=draw.choice((64, 128, 256, 512)),
        unroll=draw.choice((1, 2, 4, 8)),
        stream="at::cuda::getCurrentCUDAStream()" if "ATen/cuda/CUDAContext.h" in includes else "nullptr",
        kernel=render(f"{task.family}.cu", name=name, tile=draw.choice((8, 16, 32))),
    )
    language = Language.CUDA
    if place in _EDITS:
        code = code.replace(*_EDITS[place])
    elif task.number % 2:
        code, language = _as_hip(code), Language.HIP
    job = Job(name, Convention.EXTENSION, language, task.code, code, functional_code=task.code)
    return Case(job, compiles=place != _MISTYPED, correct=place not in _WRONG)


def _as_hip(code: str) -> str:
    for cuda, hip in _IN_HIP.items():
        code = code.replace(cuda, hip)
    return _LAUNCH.sub(r"hipLaunchKernelGGL(HIP_KERNEL_NAME(\1), \2, ", code)
