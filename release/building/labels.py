"""Gives every entry a level and operators: its source's where it has them, inferred ones otherwise."""

import re
from collections.abc import Callable

from release.model.entry import Entry, Grounding, Kind, Origin, changed
from release.sources.code.operators import infer_operators, kernel_operators, named_operators, named_routines
from release.sources.code.vocabulary import canonical_name, family_of

Operators = tuple[str, ...]

_OPENING = 300  # characters of a question or instruction; further on it describes steps, not the task
STANDALONE, FUSED, MULTI_MODULE = "L1", "L2", "L3"

_MODULE_CLASS = re.compile(r"\nclass \w+\([\w.]*Module\)")
_WEIGHTED_LAYER = re.compile(r"nn\.(?:Linear|Conv\w+|MultiheadAttention|Transformer\w*|LSTM|GRU|RNN)\(")
_LAYERS_IN_A_NETWORK = 3
_DEVICE_FUNCTION = re.compile(r"@triton\.jit|__global__|__device__")
_FILE_NAME = re.compile(r"\b[\w-]++\.(?:hpp|cpp|cuh?|hip|h)\b")
_SYSTEM_INCLUDE = re.compile(r"#\s*include\s*<[^>\n]*>")


class Labeller:
    """Takes identified entries, and reads each distinct task's code once."""

    def __init__(self) -> None:
        self._by_hash: dict[str, Operators] = {}

    def labelled(self, entry: Entry) -> Entry:
        if entry.operators:
            operators = tuple(dict.fromkeys(map(canonical_name, entry.operators)))
            origin = entry.operators_origin or Origin.SOURCE
        else:
            operators, origin = self._operators(entry), Origin.INFERRED
        level = entry.level or _infer_level(entry, len(operators))
        level_origin = (entry.level_origin or Origin.SOURCE) if entry.level else Origin.INFERRED
        return changed(
            entry,
            level=level,
            level_origin=level_origin if level else None,
            operators=operators,
            operator_families=tuple(map(family_of, operators)),
            operators_origin=origin if operators else None,
            claimed_operators=entry.claimed_operators or (entry.operators if origin is Origin.SOURCE else ()),
        )

    def _operators(self, entry: Entry) -> Operators:
        if reference := _pytorch_reference(entry):
            return self._once(entry.task_id, infer_operators, reference) or named_operators(entry.name)
        if entry.kind is Kind.QA:
            return _of_question(entry)
        if task := entry.reference_code or entry.baseline_code:
            in_code = self._once(entry.task_id, kernel_operators, task)
        else:
            in_code = self._once(entry.kernel_id or "", kernel_operators, entry.kernel_code or "")
        return named_operators(entry.name) or in_code or _first_named(entry.instruction)

    def _once(self, content_hash: str, infer: Callable[[str], Operators], code: str) -> Operators:
        if (found := self._by_hash.get(content_hash)) is None:
            found = self._by_hash[content_hash] = infer(code)
        return found


def _of_question(entry: Entry) -> Operators:
    """A question's operators. For a library only its routines count, as `mean` may be a plain word."""
    if not entry.grounding:
        return _first_named(entry.name, entry.question) or kernel_operators(entry.answer or "")
    texts = entry.name, entry.grounding.file or "", (entry.question or "")[:_OPENING]
    return next(filter(None, map(named_routines, texts)), ())


def _first_named(*texts: str | None) -> Operators:
    return next(filter(None, (named_operators(text[:_OPENING]) for text in texts if text)), ())


def _infer_level(entry: Entry, operators: int) -> str | None:
    """L1, L2 or L3 from the entry's structure; None if it has no task, kernel or answer."""
    if entry.kind is Kind.QA:
        return _question_level(entry, operators)
    if entry.files:
        return MULTI_MODULE
    if reference := _pytorch_reference(entry):  # the task decides, so that its variants agree
        if _is_network(reference):
            return MULTI_MODULE
        return FUSED if operators > 1 else STANDALONE
    if code := entry.baseline_code or entry.reference_code or entry.kernel_code:
        return FUSED if len(_DEVICE_FUNCTION.findall(code)) > 1 else STANDALONE
    if entry.instruction or entry.messages:
        return FUSED if operators > 1 else STANDALONE
    return None


def _pytorch_reference(entry: Entry) -> str | None:
    """The reference, unless it is itself a Triton kernel, as TritonBench's are."""
    reference = entry.reference_code
    return reference if reference and "@triton.jit" not in reference else None


def _is_network(reference: str) -> bool:
    modules, layers = _MODULE_CLASS.findall(reference), _WEIGHTED_LAYER.findall(reference)
    return len(modules) > 1 or len(layers) >= _LAYERS_IN_A_NETWORK


def _question_level(entry: Entry, operators: int) -> str:
    if (at := entry.grounding) and at.dependencies is not None:
        return _dependency_level(at)
    answer = _SYSTEM_INCLUDE.sub("", entry.answer or "")
    if len(set(_FILE_NAME.findall(answer))) > 1:
        return MULTI_MODULE
    return FUSED if operators > 1 or len(_DEVICE_FUNCTION.findall(answer)) > 1 else STANDALONE


def _dependency_level(at: Grounding) -> str:
    files = {dependency.file for dependency in at.dependencies or ()}
    return MULTI_MODULE if files - {at.file} else FUSED if files else STANDALONE
