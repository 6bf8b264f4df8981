"""The task that a prompt quotes."""

import re
from dataclasses import dataclass

from release.sources.answers import code_blocks, parses, trimmed
from release.sources.languages import detect_convention, has_entry_point
from release.splicing import kernel_names
from release.validation.contract import Convention

_MODULE = re.compile(r"^class \w+\([\w.]*Module\)", re.M)
_FUNCTIONAL = re.compile(r"\bfn\s*=\s*module_fn\b")
_IMPORT = re.compile(r"^(?:import torch|from torch)\b", re.M)
_MOST_CLOSING_PARAGRAPHS = 8


@dataclass(frozen=True, slots=True)
class QuotedTask:
    reference: str | None = None
    functional: str | None = None
    baseline: str | None = None


def quoted_task(texts: list[str], kernel: str | None = None) -> QuotedTask:
    """Worked examples come first in a prompt, so the last block of each kind is the task."""
    reference = functional = baseline = None
    for block in (block for text in texts for block in code_blocks(text) or _unfenced(text)):
        if detect_convention(block) is Convention.EXTENSION:
            baseline = block if "__global__" in block and _improves_on(baseline, block) else baseline
        elif _MODULE.search(block) and not has_entry_point(block, Convention.MODEL):
            if _FUNCTIONAL.search(block):
                functional = block
            else:
                reference, functional = block, None if reference else functional
            if baseline and kernel_names(baseline).isdisjoint(kernel_names(kernel or "")):
                baseline = None  # it was the answer of an example
    if kernel and detect_convention(kernel) is not Convention.EXTENSION:
        baseline = None
    return QuotedTask(reference or functional, functional, baseline)


def _improves_on(baseline: str | None, block: str) -> bool:
    """A prompt may quote the whole file, and then the one function to rewrite."""
    return baseline is None or "PYBIND11_MODULE" in block or "PYBIND11_MODULE" not in baseline


def _unfenced(text: str) -> list[str]:
    if not (start := _IMPORT.search(text)):
        return []
    code = text[start.start() :]
    for _ in range(_MOST_CLOSING_PARAGRAPHS):
        if parses(code):
            return [trimmed(code)] if code else []
        code = code.rstrip().rpartition("\n\n")[0]
    return []
