"""Triton, and what in it is written for one vendor's GPUs."""

import re

from ..compiling.targets.names import is_amd
from ..contract import Job
from .base import KernelLanguage

_IMPORT = re.compile(r"^[ \t]*(?:import|from)[ \t]+triton\b", re.MULTILINE)
_NOT_ON_TARGET = re.compile(r"(?i)not supported (?:in|on|by|for)|requires? (?:\.target|sm_?\d|NVIDIA|AMD)")
_NVIDIA_ONLY = re.compile(
    r"inline_asm|\bextra\.cuda|\bextra import cuda|__nv_|\bnvidia\b|TensorDescriptor|[\"']tf32"
)
_AMD_ONLY = re.compile(r"inline_asm|\bextra\.hip|\bextra import hip|__ocml_|amdgcn|fnuz|float8e\db\d")

LANGUAGE = KernelLanguage(
    "Triton", lambda code: "triton.jit" in code or ("jit" in code and _IMPORT.search(code))
)


def uses_triton(job: Job) -> bool:
    """Whatever its label says."""
    return bool(re.search(r"\b(?:import|from)\b[^\n]*\btriton\b", job.kernel_source))


def may_be_for_another_gpu(job: Job, arch: str, compile_error: str) -> bool:
    foreign = _NVIDIA_ONLY if is_amd(arch) else _AMD_ONLY
    return bool(foreign.search(job.kernel_source) or _NOT_ON_TARGET.search(compile_error))
