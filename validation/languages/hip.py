"""HIP, and whether a finding against HIP that was built for NVIDIA may be the port's doing."""

import re

from ..contract import Fact, Symptom
from ..contract.cpp import without_comments
from .base import KernelLanguage

_MARKS = re.compile(r"hip/hip_|hipLaunchKernelGGL|hip(?:Stream|Error)_t|::hip::|__builtin_amdgcn|hipblas")

LANGUAGE = KernelLanguage("HIP", _MARKS.search, suffix=".hip", is_for_amd=True)

_FEATURES = {
    "cross-lane operations, which span 64 lanes on AMD and 32 here": (
        r"\b(?:__shfl\w*|__ballot\w*|__any(?:_sync)?|__all(?:_sync)?|__lane_id|__activemask|__syncwarp"
        r"|__match_a\w+|__reduce_\w+_sync|tiled_partition|coalesced_threads|Warp(?:Reduce|Scan)\w*)\b"
    ),
    "the wavefront's size, which is 64 on AMD and 32 here": (
        r"(?i:\b\w*(?:warp|wave(?:front)?|wf)s?_?(?:size|sz|width|lanes)\w*"
        r"|\bk?(?:warp|wave(?:front)?)\s*=?\s*64\b)"
        r"|\b\w*(?i:lane|wave|warp|wid)\w*\s*=[^;]*(?:[%/]\s*64|&\s*(?:63|0x3[fF])|>>\s*6)u?\b"
    ),
    "volatile shared memory, which may rely on 64 lanes moving in step": (
        r"(?s:\A(?=.*\b(?:__shared__|HIP_DYNAMIC_SHARED)\b).*\bvolatile\b)"
    ),
    "AMD's built-ins or assembly": (
        r"\b(?:__builtin_amdgcn_\w+|__ockl_\w+|__ocml_\w+|__hip_atomic\w+|rocwmma|asm|__asm__)\b"
    ),
    "code that depends on the platform": (
        r"(?m:^[ \t]*#[ \t]*(?:if|elif)\w*\b.*(?:ROCM|__HIP|HIP_PLATFORM|HIP_VERSION|__gfx|__GFX"
        r"|AMDGCN|AMDGPU|__CUDA|__NVCC|__clang__))"
    ),
}
_CLANG_ONLY = re.compile(
    r"\b(?:__builtin_(?!expect\b)\w+|ext_vector_type|vector_size|address_space|amdgpu_\w+|_Float16|__fp16|__bf16)\b"
)
_FOREIGN_NAME = re.compile(r"(?i)^_|hip|roc|amd|gfx|half|bf16|bfloat|wave|atomic|^make_|^u?(?:min|max)\d?$")
_UNDEFINED = re.compile(
    r"identifier \"(\w+)\" is undefined|'(\w+)' was not declared|use of undeclared identifier '(\w+)'"
)
_SYNTAX = re.compile(
    r"expected (?:an? )?(?:[\"'][^\w\s]|expression|declaration|statement|identifier|primary-expression)"
    r"|missing closing quote|unrecognized token|unterminated|#endif for this directive is missing"
)
_REFUSED = re.compile(r"(?i)too many resources|invalid (?:argument|configuration)")

_WRONG_VALUES = {"mismatch", "low_precision", "stress_mismatch", "weights_mismatch", "unwritten_output"}
_RUN_FAILURES = {"crash", "runtime_error", "out_of_bounds", "timeout"}


def port_excuse(source: str, fact: Fact) -> str | None:
    """The reason why the finding may come from the port, or None if it stands."""
    code, message = fact.code, fact.message
    text = without_comments(source, keep_literals=False)
    feature = next(
        (f"it uses {name}" for name, pattern in _FEATURES.items() if re.search(pattern, text)), None
    )
    if code == "compile_error":
        if _is_own_mistake(text, message):
            return None
        return "nvcc and the compatibility headers accept less than hipcc does"
    if code not in _WRONG_VALUES | _RUN_FAILURES:
        return None
    # A kernel's host code prints or throws the runtime's error; the same words in its source prove nothing.
    if fact.symptom is Symptom.LAUNCH_REFUSED or any(
        words not in source for words in _REFUSED.findall(message)
    ):
        return "NVIDIA's limits on a launch differ from AMD's, such as 48 KB of shared memory against 64 KB"
    if fact.symptom is Symptom.HOST_FAULT:
        return "its host code may read device memory, which an AMD machine can allow"
    return feature


def _is_own_mistake(text: str, message: str) -> bool:
    """Only the first error is weighed, as the rest may follow from it."""
    if re.search(r"undefined symbol: (?:PyInit_|_Z(?!.*(?:hip|roc|HIP)))", message):
        return True
    first = re.search(r"(?m)^.*\berror\b.*(?:\n[ \t].*)?", message)
    foreign = (_FEATURES["AMD's built-ins or assembly"], _FEATURES["code that depends on the platform"])
    if not first or _CLANG_ONLY.search(text) or any(re.search(pattern, text) for pattern in foreign):
        return False
    if undefined := _UNDEFINED.search(first[0]):
        name = next(filter(None, undefined.groups()))
        return not _FOREIGN_NAME.search(name) and "in device code" not in first[0]
    quoted_source = first[0].partition("\n")[2]
    return bool(_SYNTAX.search(first[0])) and not re.search(
        r"\b(?:hip|HIP|roc|__hip|__attribute)", quoted_source
    )
