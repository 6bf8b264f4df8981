"""TritonBench: its G kernels and T tasks, and models' answers to them."""

import re
from collections.abc import Iterator
from typing import Any

from release.entry import Entry, Kind
from release.sources import values
from release.sources.answers import Answer
from release.sources.formats.base import Format
from release.sources.formats.conversation import answered, take_answer
from release.sources.notes import task_missing
from release.sources.row import Row
from release.validation.contract import Convention, digest
from release.validation.languages import detect_language

TEST_LINE = "#" * 146
_PROMPTS = ("You are a expert in writing Triton operators", "Wrapper Entry Information:")
_KERNEL_NAME = re.compile(r"@triton\.jit[^\n]*\n\s*def (\w+)")
_WRAPPER_NAME = re.compile(r"Wrapper Entry Information: *(?:def )?([\w.]+)")
_T_STATEMENT = ("description", "func_inputs", "math", "other")


def is_tritonbench_prompt(prompt: str) -> bool:
    return any(phrase in prompt for phrase in _PROMPTS)


def framed(instruction: str | None, answer: Answer | None, original: str | None, **fields: Any) -> Entry:
    """Until its test is supplied, the original code stands for the task in every framing."""
    kernel = answer.code if answer else None
    named = _KERNEL_NAME.search(original or "") or _WRAPPER_NAME.search(instruction or "")
    made_up = "_".join((*(named.groups() if named else ()), digest(original or instruction)[:8]))
    return Entry(
        name=fields.pop("name", None) or made_up,
        kind=Kind.KERNEL if answer else Kind.TASK,
        language=detect_language(kernel, Convention.MODEL) if kernel else None,
        convention=Convention.SCRIPT,
        instruction=instruction,
        reference_code=original,
        kernel_code=kernel,
        reasoning=fields.pop("reasoning", None) or (answer.reasoning if answer else None),
        findings=() if TEST_LINE in (original or "") else task_missing(Convention.SCRIPT),
        **fields,
    )


def _build(row: Row) -> Iterator[Entry]:
    file = row.require("file", values.label)
    script = row.take("script", values.code)
    labels = {"name": row.take("name", values.label) or file.removesuffix(".py"), "source_id": file}
    if row.has("output"):
        code = row.take("output", values.code)
        instruction = row.take("comp_instru", values.text) or row.take("simp_instru", values.text)
        yield framed(instruction, Answer(code), script or code, **labels)
    else:
        instruction = values.paragraphs(*(row.take(name, values.text) for name in _T_STATEMENT))
        yield framed(instruction, None, script or row.take("torch_code", values.code, keep=True), **labels)


def _build_prediction(row: Row) -> Iterator[Entry]:
    prompt = row.take("instruction", values.text) or row.take("prompt", values.text)
    answer, label = take_answer(row, "predict"), row.take("label", values.code)
    labels = {"name": row.take("name", values.label), "source_id": row.take("id", values.label)}
    if "def get_inputs" in (label or "") or not (label or is_tritonbench_prompt(prompt or "")):
        yield answered([prompt or ""], answer, label, instruction=prompt, **labels)
    else:
        yield framed(prompt, answer, label, **labels)


TRITONBENCH = Format(
    name="tritonbench",
    required=("file", "simp_instru|comp_instru|func_inputs|script"),
    optional=("name", "output", "description", "math", "other", "torch_code"),
    build=_build,
)
PREDICTIONS = Format(
    "predictions", ("predict", "label"), ("name", "id", "instruction", "prompt"), _build_prediction
)
