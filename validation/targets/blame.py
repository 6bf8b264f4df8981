"""Whether a C++ compile error is the kernel's own, or may come from how a target is compiled here."""

import re

from ..compiling.request import BuildRequest
from ..contract import Fact
from ..languages import hip
from .names import is_amd

_FIRST_ERROR = re.compile(r"(?m)^(?:([^\s:(]+)[:(]\d)?.*?\berror\b *(?:#[\w-]+)?: *(.*)((?:\n[ \t].*)?)")
_MISSING_HEADER = re.compile(r"No such file|file not found|cannot open source file")
# What ROCm's versions differ in, what its torch would translate from CUDA, and what is stood in for.
_HIP_NAMES = re.compile(
    r"(?i)hip|roc|amd|gfx|cuda|cublas|thrust|half|bf16|bfloat|fp8|float8|complex|atomic|stream|cooperative"
    r"|\b__(?!global__|shared__|restrict__|syncthreads)\w+|\basm\b|\bC10_\w+|'u?(?:min|max)'"
)
# What architectures differ in, and the libraries that may be stood in for.
_CUDA_NAMES = re.compile(
    r"(?i)cublas|cusparse|cusolver|wmma|cluster|atomic|bfloat|fp8|\basm\b"
    r"|\b__(?!global__|device__|host__|shared__|restrict__|syncthreads)\w+"
)


def fact_for(error: str, request: BuildRequest, arch: str, ported: bool) -> Fact:
    if request.defect():
        return Fact("compile_error", error)
    if ported:
        source = "\n".join(file.content for file in request.files)
        reason = hip.explains(source, "compile_error", error)
        return Fact("port_failure", f"{reason}: {error}") if reason else Fact("compile_error", error)
    reason = _doubt(error, request, arch)
    return Fact("unsupported", f"{reason}: {error}") if reason else Fact("compile_error", error)


def _doubt(error: str, request: BuildRequest, arch: str) -> str | None:
    """Only the first error is weighed, as the rest may follow from it."""
    first = _FIRST_ERROR.search(error)
    if first and _MISSING_HEADER.search(first[2]):
        return "it includes a header that is not installed"
    if not first or first[1] not in {file.path for file in request.files}:
        return f"the error lies outside its source, and may come from the headers, flags or limits of {arch}"
    if is_amd(arch) and _HIP_NAMES.search(first[2] + first[3]):
        return "the error may come from this version of HIP, or from the stand-ins for ROCm's torch"
    if not is_amd(arch) and _CUDA_NAMES.search(first[2] + first[3]):
        return "it may be written for another architecture, or need a library that is stood in for"
    return None
