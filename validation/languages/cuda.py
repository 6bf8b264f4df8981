"""CUDA C++, and what can differ once torch has hipified it for AMD.

Any C++ that no other language recognises is taken for it.
"""

from .base import KernelLanguage
from .port import CONDITIONALS, CROSS_LANE, VOLATILE_SHARED, Port, lane_width

LANGUAGE = KernelLanguage("CUDA", suffix=".cu")

_BUILT_INS = r"\b(?:asm|__asm__|nvcuda|wmma|cutlass|cute|__nv_\w+|__pipeline_\w+|__cluster_dims__)\b"
_SPLIT_CHEVRONS = r"<<\s+<|<\s+<<"  # nvcc takes them for a launch, and clang does not

port_excuse = Port(
    features={
        "cross-lane operations, which span 32 lanes on NVIDIA and can span 64 here": CROSS_LANE,
        "the warp's size, which is 32 on NVIDIA and can be 64 here": lane_width(32),
        "volatile shared memory, which may rely on how a warp moves": VOLATILE_SHARED,
        "NVIDIA's built-ins or assembly": _BUILT_INS,
        "code that depends on the platform": CONDITIONALS,
        "fast intrinsics, whose error and range differ here": (
            r"\b__(?:(?:exp|log)(?:2|10)?|pow|sin|cos|sincos|tanh?|fdivide)f\b"
        ),
        "NVIDIA's libraries, for which AMD's stand in": r"\b(?:cu(?:blas|dnn|fft|rand|solver|sparse)|cub::)",
        "managed memory, textures or a grid-wide barrier, whose support differs here": (
            r"Managed\b|__managed__|\btex[123]D|\bthis_grid\b"
        ),
        "facts about the toolkit or the GPU, which differ here": (
            r"version\.cuda|CUDA_HOME|get_device_capability|[.>]major\b|\bcuda(?:DeviceGet|FuncSet)Attribute"
        ),
    },
    foreign_code=(_BUILT_INS, CONDITIONALS, _SPLIT_CHEVRONS),
    # nvcc includes more by itself than hipcc does: constants such as FLT_MAX, and more of the maths library.
    foreign_name=(
        r"^[A-Z][A-Z\d_]{3,}$|f$|(?i:^_|^cu|^nv|hip|half|bf16|bfloat|atomic|thrust|cooperative|^make_"
        r"|^u?l*(?:min|max)\d?$|^(?:std|at|c10|assert)$)"
    ),
    foreign_line=r"\b(?:cu[A-Zd]|hip|__(?!global__|device__|shared__|restrict__|syncthreads)\w)|\w\s*<\w+>\s*\(",
    compiler_reason="hipify and hipcc accept less than nvcc does, such as no 32-bit mask of lanes",
    launch_reason="AMD's limits on a launch differ from NVIDIA's, such as 64 KB of shared memory at most",
).excuse
