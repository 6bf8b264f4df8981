"""Finds the code in a model's answer and the task in its prompt, and tells how a kernel is called."""

import ast
import json
import re
import warnings
from dataclasses import dataclass

from release.model.text import unicode_fault
from release.sources import values
from release.sources.code.splicing import kernel_names
from release.sources.row import Row
from release.validation.contract import USUAL_FUNCTIONS, Convention
from release.validation.languages import has_python_kernel

_FENCED = re.compile(
    r"(?:^(?P<indent>[ \t]*)|(?<=[:>.])[ ]?)(?P<fence>`{3,}+)[ \t]*(?P<label>[\w+#]*)[^`\n]*\n"
    r"(?P<code>.*?)(?:^(?(indent)(?P=indent)) {0,3}(?P=fence)`*[ \t]*$|(?<=\S)(?P=fence)\s*\Z|\Z)",
    re.M | re.S,
)
_OPENS_AS_CODE = re.compile(
    r"(?:\s|#[^\n]*\n|//[^\n]*\n)*+"
    r"(?:import [\w.]+(?:$|,| as |\s*#)|from [\w.]+ import |@\w|def \w+\(|class \w+[(:]|/\*|\"\"\""
    r"|template\s*<|extern \"|using namespace |namespace\b[\w\s]*\{|__\w+__)"
    r"|\s*#\s*(?:include|pragma|define)\b",
    re.M,
)
_MARK_UP = re.compile(r"^[ \t]*```|[:>.] ?```|</think>|\A\s*<think>", re.M)
_KERNEL = re.compile(r"triton\.jit|@jit\b|__global__|load_inline")
_PREAMBLE = re.compile(r"^(?:import |from \S+ import |#\s*include\b)", re.M)
_DEFINES = re.compile(r"^(?:def |class |PYBIND11_MODULE)", re.M)
_DEFINED_NAME = re.compile(r"^(?:def|class) (\w+)", re.M)
_OTHER_LABELS = frozenset({"bash", "sh", "shell", "console", "text", "txt", "plaintext", "json", "yaml"})

_PYTHON = re.compile(r"^(?:import [\w.]+(?:$|[ ,])|from [\w.]+ import |def \w+\(|class \w+New\()", re.M)
_CANDIDATE_CLASS = re.compile(r"^[ \t]*(?:class[ \t]+\w*New\b|ModelNew[ \t]*=)", re.M)

_MODULE = re.compile(r"^class \w+\([\w.]*Module\)", re.M)
_FUNCTIONAL = re.compile(r"\bfn\s*=\s*module_fn\b")
_IMPORT = re.compile(r"^(?:import torch|from torch)\b", re.M)
_MOST_CLOSING_PARAGRAPHS = 8


@dataclass(frozen=True, slots=True)
class Answer:
    code: str | None
    reasoning: str | None = None
    is_bare: bool = False  # the answer is code and nothing else


def parse_answer(text: str) -> Answer:
    if _is_bare_code(text):
        return Answer(text, is_bare=True)
    text = text.replace("\r\n", "\n")
    thinking, closed, body = text.rpartition("</think>")  # chat templates often supply the opening tag
    if not closed and text.lstrip().startswith("<think>"):
        thinking, body = text, ""
    body = re.sub(r"\A\s*<answer>|</answer>\s*\Z", "", body)
    thought, body = _from_json(body) or (None, body)
    prose, code = _code_in(body)
    parts = (thinking.replace("<think>", "", 1), thought, prose)
    return Answer(code and trimmed(code), values.paragraphs(*(part and part.strip() for part in parts)))


def take_kernel(row: Row, name: str) -> Answer:
    """Takes a field that should hold code. Where it holds a model's whole answer, that stays in `extra`."""
    text = row.take(name, values.code, keep=True)
    if text and is_marked_up(text):
        return parse_answer(text)
    return Answer(row.take(name, values.code), is_bare=True)


def is_marked_up(text: str) -> bool:
    """Whether it is an answer around some code. Fences in a docstring or a comment do not make it one."""
    if "```" not in text and "think>" not in text:
        return False
    if _OPENS_AS_CODE.match(text) and "</think>" not in text and text.count("```") % 2 == 0:
        return False
    return bool(_MARK_UP.search(text)) and not parses(text)


def _is_bare_code(text: str) -> bool:
    is_marked_up = "```" in text or "</think>" in text
    return _OPENS_AS_CODE.match(text) is not None and (not is_marked_up or parses(text))


def code_blocks(text: str) -> list[str]:
    if _is_bare_code(text):
        return [trimmed(text)]
    return [
        trimmed(code) for match in _FENCED.finditer(text.replace("\r\n", "\n")) if (code := _block(match))
    ]


def trimmed(code: str) -> str:
    """Drops the blank lines around code, in which formats differ."""
    return re.sub(r"\A\s*\n", "", code).rstrip() + "\n"


def parses(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _from_json(body: str) -> tuple[str | None, str] | None:
    text = re.sub(r"\A```(?:json)?\s*|\s*```\Z", "", body.strip())
    if not text.startswith("{"):
        return None
    try:
        fields, _ = json.JSONDecoder(strict=False).raw_decode(text)
    except (ValueError, RecursionError):
        return None
    thought, code = fields.get("thought"), fields.get("code")
    thought, code = (
        value if isinstance(value, str) and not unicode_fault(value) else "" for value in (thought, code)
    )
    return thought, code


def _code_in(body: str) -> tuple[str | None, str | None]:
    """The prose above the code, and the code: the last full attempt, with the blocks that continue it."""
    if _is_bare_code(body) or "```" not in body:
        return (None, body) if _OPENS_AS_CODE.match(body) or has_kernel(body) else (body, None)
    blocks = [(match.start(), code) for match in _FENCED.finditer(body) if (code := _block(match))]
    before = body.partition("```")[0]
    if _OPENS_AS_CODE.match(before) and has_kernel(before):  # the prompt had opened the fence
        return None, before
    if not blocks:
        return body, None
    kernels = [index for index, (_, code) in enumerate(blocks) if has_kernel(code)]
    full = [index for index in kernels if _PREAMBLE.search(blocks[index][1])]
    models = [index for index, (_, code) in enumerate(blocks) if _CANDIDATE_CLASS.search(code)]
    first = (full or kernels or models or [len(blocks) - 1])[-1]
    start, code = blocks[first]
    defined = set(re.findall(r"^(?:def|class) \w+", code, re.M))
    for _, more in blocks[first + 1 :]:
        is_new = _DEFINES.search(more) and defined.isdisjoint(re.findall(r"^(?:def|class) \w+", more, re.M))
        if is_new and not _shows_usage(more, code):
            code += f"\n\n{more}"
    return body[:start], code


def _shows_usage(block: str, code: str) -> bool:
    """Whether a later block only tries out a kernel that is whole without it."""
    if has_entry_point(code, Convention.EXTENSION) and detect_convention(code) is Convention.EXTENSION:
        return bool(_PYTHON.search(block))
    is_needed = not set(_DEFINED_NAME.findall(block)).isdisjoint(re.findall(r"(?<![\w.])\w+", code))
    return has_entry_point(code, Convention.MODEL) and bool(re.search(r"\wNew\b", block)) and not is_needed


def _block(match: re.Match[str]) -> str | None:
    if match["label"].lower() in _OTHER_LABELS or not match["code"].strip():
        return None
    return re.sub(rf"(?m)^{match['indent']}", "", match["code"]) if match["indent"] else match["code"]


def detect_convention(code: str) -> Convention:
    return Convention.MODEL if "import " in code and _PYTHON.search(code) else Convention.EXTENSION


def holds_kernel(code: str) -> bool:
    """Whether it is someone's solution, and so no task. A comment that speaks of kernels does not count."""
    code = re.sub(r"#[^\n]*", "", code)
    return has_kernel(code) or bool(_CANDIDATE_CLASS.search(code)) or "PYBIND11_MODULE" in code


def defines_function(code: str, name: str) -> bool:
    """At the top of some Python, with `def` or as in `run = torch.compile(_run)`."""
    name = re.escape(name)
    return re.search(rf"^(?:def {name}\(|{name} *=)", code, re.M) is not None


def called_as(code: str, entry_point: str | None = None) -> Convention:
    """Python is called through a function if that is named, or if it has a usual one and no module."""
    convention = detect_convention(code)
    has_class = _MODULE.search(code) or _CANDIDATE_CLASS.search(code)
    names = [entry_point] if entry_point else () if has_class else USUAL_FUNCTIONS
    is_function = convention is Convention.MODEL and any(defines_function(code, name) for name in names)
    return Convention.FUNCTION if is_function else convention


def has_kernel(code: str) -> bool:
    return bool(_KERNEL.search(code)) or has_python_kernel(code)


def has_entry_point(code: str, convention: Convention) -> bool:
    if convention is Convention.EXTENSION:
        return "PYBIND11_MODULE" in code
    return _CANDIDATE_CLASS.search(code) is not None


@dataclass(frozen=True, slots=True)
class QuotedTask:
    reference: str | None = None
    functional: str | None = None
    baseline: str | None = None


def quoted_task(texts: list[str], kernel: str | None = None) -> QuotedTask:
    """Finds the task in prompts. Worked examples come first, so it is the last block of each kind."""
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
    """Whether a block should replace the baseline so far. A lone function never replaces a whole file."""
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
