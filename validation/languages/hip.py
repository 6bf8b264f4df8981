"""HIP, and what can differ when it is built for NVIDIA."""

import re

from .base import KernelLanguage
from .port import CONDITIONALS, CROSS_LANE, VOLATILE_SHARED, Port, lane_width

_MARKS = re.compile(r"hip/hip_|hipLaunchKernelGGL|hip(?:Stream|Error)_t|::hip::|__builtin_amdgcn|hipblas")

LANGUAGE = KernelLanguage("HIP", _MARKS.search, suffix=".hip", is_for_amd=True)

_BUILT_INS = r"\b(?:__builtin_amdgcn_\w+|__ockl_\w+|__ocml_\w+|__hip_atomic\w+|rocwmma|asm|__asm__)\b"
_CLANG_ONLY = (
    r"\b(?:__builtin_(?!expect\b)\w+|ext_vector_type|vector_size|address_space|amdgpu_\w+|_Float16|__fp16"
    r"|__bf16)\b"
)

port_excuse = Port(
    features={
        "cross-lane operations, which span 64 lanes on AMD and 32 here": CROSS_LANE,
        "the wavefront's size, which is 64 on AMD and 32 here": lane_width(64),
        "volatile shared memory, which may rely on 64 lanes moving in step": VOLATILE_SHARED,
        "AMD's built-ins or assembly": _BUILT_INS,
        "code that depends on the platform": CONDITIONALS,
    },
    foreign_code=(_CLANG_ONLY, _BUILT_INS, CONDITIONALS),
    foreign_name=r"(?i)^_|hip|roc|amd|gfx|half|bf16|bfloat|wave|atomic|^make_|^u?(?:min|max)\d?$",
    foreign_line=r"\b(?:hip|HIP|roc|__hip|__attribute)",
    compiler_reason="nvcc and the compatibility headers accept less than hipcc does",
    launch_reason=(
        "NVIDIA's limits on a launch differ from AMD's, such as 48 KB of shared memory against 64 KB"
    ),
    host_fault_reason="its host code may read device memory, which an AMD machine can allow",
).excuse
