"""Rewrites the few parts of HIP and CUDA that are not C++. Every line keeps its number."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...contract import Stop
from ...contract.cpp import Unbalanced, blanked, closing_brace, shape_of

_KERNEL = re.compile(r"\b__global__\b(?:[^;{}\n]|\n(?!\s*#\s*define))*\{")
_LAUNCH = re.compile(r"<<\s*<(?!\s*>)(?P<configuration>[^;]*?)>>\s*>(?=[\s\\]*\()")
_NAME_AT_END = re.compile(r"(?:\w+|::)(?:\s*(?:::|##|\.|->)\s*\w+|(?<=::)\w+)*[\s\\]*\Z")
_SHARED = re.compile(
    r"(?P<before>(?:\b(?:extern|static|volatile|const|__device__|alignas\([^;]*?\)|__align__\([^;]*?\))\s+)*)"
    r"\b__shared__\b(?P<after>[^;{}]*(?:\{(?:[^{}]|\{[^{}]*\})*\}[^;{}]*)?);"
)
_NOT_IN_A_TYPE = re.compile(r"\b(?:extern|static|__device__)\b|\balignas\((?:[^()]|\([^()]*\))*\)")
_ASSEMBLY = re.compile(
    r'\b(?:asm|__asm|__asm__)\b(?:\s+(?:volatile|__volatile__))?\s*\((?=[\s\\]*R?")[^;]*\)'
)
_IDLE_ASSEMBLY = re.compile(r'[^"]*"(?:s_waitcnt|s_nop|s_setprio|prefetch\b|")')
# The emulated GPU's tensors are the CPU's. No tensor is on an XLA device, so asking that gives false.
# `is_hip` stays false, as it is under ROCm, whose torch calls its devices CUDA.
_WORDS = {
    r"\.\s*type\(\)\s*\.\s*is_cuda(?=\()": ".is_cpu",
    r"(?<=[.>])is_cuda(?=\s*\()": "is_cpu",
    r"(?<=[.>])is_cpu(?=\s*\()": "is_xla",
    r"\bkCUDA\b": "kCPU",
    r"(?<=DeviceType::)CUDA\b": "CPU",
    r"\bCUDA(?=\s*,\s*\w+\s*\)\s*\{)": "CPU",  # in TORCH_LIBRARY_IMPL
    r"(?<=[.>])(?:cuda|pin_memory)(?=\(\))": "cpu",
    r"(?<=\.pinned_memory\()true\b": "false",
    r"\b(?=__(?:HIP|HIPCC|HIP_PLATFORM_AMD|HIP_DEVICE_COMPILE|AMDGCN|CUDACC|NVCC|CUDA_ARCH)__\b)": "EMULATED",
    r"\b(?=USE_ROCM\b)": "EMULATED",
    r"\b__noinline__\b(?!\s*\))": "",
}
_OPENERS = {">": "<", ")": "(", "]": "["}


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def translate(source: str) -> str:
    code = blanked(source, keep_directives=True)  # macros hold kernels and launches too
    edits = [*_kernels(code), *_launches(code), *_shared(code), *_assembly(code, source), *_words(code)]
    pieces, position = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit.start):
        if start >= position:
            line_ends = re.findall(r"\\?\n", source[start:end])[text.count("\n") :]
            pieces += [source[position:start], text, *line_ends]
            position = end
    return "".join(pieces) + source[position:]


def _kernels(code: str) -> Iterator[_Edit]:
    """Called on the host, a kernel hands its body to the emulator, which runs it once for each thread."""
    for kernel in _KERNEL.finditer(code):
        try:
            end = closing_brace(code, kernel.end())
        except Unbalanced:
            continue  # the compiler will say where
        yield _Edit(kernel.end(), kernel.end(), " emulator::run([=]() mutable -> void {")
        yield _Edit(end, end, "}); ")


def _launches(code: str) -> Iterator[_Edit]:
    """`kernel<<<grid, block>>>(x)` becomes `configure(grid, block), kernel(x)`."""
    for launch in _LAUNCH.finditer(code):
        start = _start_of_callee(code, launch.start())
        callee = code[start : launch.start()]
        yield _Edit(start, launch.start("configuration"), "emulator::configure(")
        yield _Edit(launch.end("configuration"), launch.end(), "), " + re.sub(r"\\?\n", " ", callee))


def _start_of_callee(code: str, end: int) -> int:
    position = end
    awaited: list[str] = []
    while position and (awaited or code[position - 1] in " \t\r\n\\>)]"):
        position -= 1
        character = code[position]
        if character in _OPENERS and (character != ">" or awaited[-1:] in ([], ["<"])):
            awaited.append(_OPENERS[character])
        elif [character] == awaited[-1:] and awaited.pop() == "(" and not awaited:
            return position
    if not (name := _NAME_AT_END.search(code, max(position - 200, 0), position)):
        raise Stop(
            "needs_gpu", f"the emulator cannot read the launch on line {code.count(chr(10), 0, end) + 1}"
        )
    return name.start()


def _shared(code: str) -> Iterator[_Edit]:
    """Each variable becomes a reference into the emulator's shared memory. Its declaration gives the type."""
    for declaration in _SHARED.finditer(code):
        text = f"{declaration['before']} {declaration['after']}"
        is_dynamic, references = re.search(r"\bextern\b", text), []
        text = _NOT_IN_A_TYPE.sub("", text)
        for name in _declared_names(text):
            kind = f"emulated_{declaration.start()}_{name}"
            text = re.sub(rf"(?s)(.*)(?<![\w.:]){name}\b(?![^\[{{]*[\]}}])", rf"\g<1>{kind}", text, count=1)
            memory = "dynamic_shared()" if is_dynamic else f'static_shared(sizeof({kind}), "{name}")'
            references.append(f"static {kind}& {name} = *({kind}*)emulator::{memory};")
        yield _Edit(*declaration.span(), f"typedef {text}; {' '.join(references)}")


def _declared_names(declaration: str) -> list[str]:
    bare = re.sub(r"\[[^\]]*\]|(?s:\{.*\})|\\", " ", declaration)
    return re.findall(r"(\w+)\s*(?:,|$)", shape_of(bare))


def _assembly(code: str, source: str) -> Iterator[_Edit]:
    """It counts only if a thread reaches it."""
    for statement in _ASSEMBLY.finditer(code):
        is_idle = _IDLE_ASSEMBLY.match(source, statement.start())
        yield _Edit(*statement.span(), "(void)0" if is_idle else 'emulator::lacks("inline assembly")')


def _words(code: str) -> Iterator[_Edit]:
    for pattern, text in _WORDS.items():
        yield from (_Edit(*word.span(), text) for word in re.finditer(pattern, code))
