"""C++ that was built for the other vendor's GPU, and whether a finding against it may be the port's doing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..contract import Fact, Symptom
from ..contract.cpp import without_comments

CROSS_LANE = (
    r"\b(?:__shfl\w*|__ballot\w*|__any(?:_sync)?|__all(?:_sync)?|__lane_id|__activemask|__syncwarp"
    r"|__match_a\w+|__reduce_\w+_sync|tiled_partition|coalesced_threads|Warp(?:Reduce|Scan)\w*)\b"
)
VOLATILE_SHARED = r"(?s:\A(?=.*\b(?:__shared__|HIP_DYNAMIC_SHARED)\b).*\bvolatile\b)"
CONDITIONALS = (
    r"(?m:^[ \t]*#[ \t]*(?:if|elif)\w*\b.*(?:ROCM|__HIP|HIP_PLATFORM|HIP_VERSION|__gfx|__GFX"
    r"|AMDGCN|AMDGPU|__CUDA|__NVCC|__clang__))"
)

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


def lane_width(lanes: int) -> str:
    """A pattern for code that names the width of a warp, or works out a lane's number with this one."""
    mask, shift = lanes - 1, lanes.bit_length() - 1
    return (
        r"(?i:\b\w*(?:warp|wave(?:front)?|wf)s?_?(?:size|sz|width|lanes)\w*"
        rf"|\bk?(?:warp|wave(?:front)?)\s*=?\s*{lanes}\b)"
        r"|\b\w*(?i:lane|wave|warp|wid)\w*\s*=[^;]*"
        rf"(?:[%/]\s*{lanes}|&\s*(?:{mask}|0x(?i:{mask:x}))|>>\s*{shift})u?\b"
    )


@dataclass(frozen=True, slots=True)
class Port:
    """One direction. The patterns find what only the vendor that the source was written for has."""

    features: Mapping[str, str]  # that can act otherwise here: each one's description and pattern
    foreign_code: tuple[str, ...]  # anywhere in the source, it can explain any compile error
    foreign_name: str  # where it is undefined
    foreign_line: str  # in the line with a syntax error
    compiler_reason: str
    launch_reason: str
    host_fault_reason: str | None = None

    def excuse(self, source: str, fact: Fact) -> str | None:
        """The reason why the finding may come from the port, or None if it stands."""
        text = without_comments(source, keep_literals=False)
        if fact.code == "compile_error":
            return None if self._is_own_mistake(text, fact.message) else self.compiler_reason
        if fact.code not in _WRONG_VALUES | _RUN_FAILURES:
            return None
        # Host code prints or throws the runtime's error; the same words in its source prove nothing.
        is_reported = any(words not in source for words in _REFUSED.findall(fact.message))
        if fact.symptom is Symptom.LAUNCH_REFUSED or is_reported:
            return self.launch_reason
        if fact.symptom is Symptom.HOST_FAULT and self.host_fault_reason:
            return self.host_fault_reason
        used = (f"it uses {name}" for name, pattern in self.features.items() if re.search(pattern, text))
        return next(used, None)

    def _is_own_mistake(self, text: str, message: str) -> bool:
        """Only the first error is weighed, as the rest may follow from it."""
        if re.search(r"undefined symbol: (?:PyInit_|_Z(?!.*(?:hip|roc|HIP)))", message):
            return True
        first = re.search(r"(?m)^.*\berror\b.*(?:\n[ \t].*)?", message)
        if not first or any(re.search(pattern, text) for pattern in self.foreign_code):
            return False
        if undefined := _UNDEFINED.search(first[0]):
            name = next(filter(None, undefined.groups()))
            return not re.search(self.foreign_name, name) and "in device code" not in first[0]
        quoted_source = first[0].partition("\n")[2]
        return bool(_SYNTAX.search(first[0])) and not re.search(self.foreign_line, quoted_source)
