"""An entry's level, where its source gives none. Each rule is in docs/labels.md."""

import re

from release.entry import Entry, Grounding, Kind

STANDALONE, FUSED, MULTI_MODULE = "L1", "L2", "L3"

_MODULE_CLASS = re.compile(r"\nclass \w+\([\w.]*Module\)")
_WEIGHTED_LAYER = re.compile(r"nn\.(?:Linear|Conv\w+|MultiheadAttention|Transformer\w*|LSTM|GRU|RNN)\(")
_LAYERS_IN_A_NETWORK = 3
_DEVICE_FUNCTION = re.compile(r"@triton\.jit|__global__|__device__")
_FILE_NAME = re.compile(r"\b[\w-]++\.(?:hpp|cpp|cuh?|hip|h)\b")
_SYSTEM_INCLUDE = re.compile(r"#\s*include\s*<[^>\n]*>")


def infer_level(entry: Entry, operators: int) -> str | None:
    """None for an entry that holds neither a task, a kernel nor an answer."""
    if entry.kind is Kind.QA:
        return _of_question(entry, operators)
    if entry.files:
        return MULTI_MODULE
    if reference := pytorch_reference(entry):  # the task decides, so that its variants agree
        if _is_network(reference):
            return MULTI_MODULE
        return FUSED if operators > 1 else STANDALONE
    if code := entry.baseline_code or entry.reference_code or entry.kernel_code:
        return FUSED if len(_DEVICE_FUNCTION.findall(code)) > 1 else STANDALONE
    if entry.instruction or entry.messages:
        return FUSED if operators > 1 else STANDALONE
    return None


def pytorch_reference(entry: Entry) -> str | None:
    """TritonBench's references are themselves Triton kernels."""
    reference = entry.reference_code
    return reference if reference and "@triton.jit" not in reference else None


def _is_network(reference: str) -> bool:
    modules, layers = _MODULE_CLASS.findall(reference), _WEIGHTED_LAYER.findall(reference)
    return len(modules) > 1 or len(layers) >= _LAYERS_IN_A_NETWORK


def _of_question(entry: Entry, operators: int) -> str:
    if (at := entry.grounding) and at.dependencies is not None:
        return _of_dependencies(at)
    answer = _SYSTEM_INCLUDE.sub("", entry.answer or "")
    if len(set(_FILE_NAME.findall(answer))) > 1:
        return MULTI_MODULE
    return FUSED if operators > 1 or len(_DEVICE_FUNCTION.findall(answer)) > 1 else STANDALONE


def _of_dependencies(at: Grounding) -> str:
    files = {dependency.file for dependency in at.dependencies or ()}
    return MULTI_MODULE if files - {at.file} else FUSED if files else STANDALONE
