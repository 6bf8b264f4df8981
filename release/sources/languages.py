"""What a kernel's text shows: its language, and how it is called."""

import re

from validation.job import Convention, Language

_PYTHON = re.compile(r"^(?:import [\w.]+(?:$|[ ,])|from [\w.]+ import |def \w+\(|class \w+New\()", re.M)
_CANDIDATE_CLASS = re.compile(r"^[ \t]*(?:class[ \t]+\w*New\b|ModelNew[ \t]*=)", re.M)
_BUILDS_EXTENSION = re.compile(r"load_inline\s*\(|cpp_extension\.load\s*\(")
_TRITON_IMPORT = re.compile(r"^[ \t]*(?:import|from)[ \t]+triton\b", re.M)
_HIP = re.compile(r"hip/hip_|hipLaunchKernelGGL|hip(?:Stream|Error)_t|::hip::|__builtin_amdgcn|hipblas")


def detect_convention(code: str) -> Convention:
    return Convention.MODEL if "import " in code and _PYTHON.search(code) else Convention.EXTENSION


def has_entry_point(code: str, convention: Convention) -> bool:
    if convention is Convention.EXTENSION:
        return "PYBIND11_MODULE" in code
    return _CANDIDATE_CLASS.search(code) is not None


def _builds_extension(code: str) -> bool:
    return ("load_inline" in code or "cpp_extension" in code) and _BUILDS_EXTENSION.search(code) is not None


def detect_language(code: str, convention: Convention, dialect: Language | None = None) -> Language:
    """`dialect` is what the source says its C++ is: much HIP is, letter for letter, CUDA."""
    if convention is Convention.MODEL and not ("__global__" in code or _builds_extension(code)):
        is_triton = "triton.jit" in code or ("jit" in code and _TRITON_IMPORT.search(code))
        return Language.TRITON if is_triton else Language.PYTORCH
    return dialect or (Language.HIP if _HIP.search(code) else Language.CUDA)
