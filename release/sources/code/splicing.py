"""Puts a lone kernel function in the place of the one with its name in a baseline file."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from release.model.entry import Finding
from release.model.glossary import note
from release.validation.contract import cpp

_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include\b.*\n?", re.M)
_BOUNDARY = re.compile(r"[{};]")
_SCOPE = re.compile(r'\s*(?:(?:inline\s+)?namespace\b[^=]*|extern\s*"\s*"\s*)')
_FUNCTION = re.compile(r"[^=]*?(\w+)\s*\(\)[^=]*")


@dataclass(frozen=True, slots=True)
class _Definition:
    """Something at namespace scope. From `lead` to `start` are the comments and directives above it."""

    lead: int
    start: int
    end: int
    name: str | None
    parameters: tuple[str, ...] | None  # their types; None for anything but a function's definition
    is_kernel: bool


def is_lone_kernel(code: str) -> bool:
    return "__global__" in code and not _has_binding(code)


def _has_binding(code: str) -> bool:
    """Whether it has PYBIND11_MODULE outside comments. The usual case is told without lexing."""
    at = code.rfind("\nPYBIND11_MODULE")
    if (
        at > 0
        and code[at - 1] != "\\"
        and code.rfind("/*", 0, at) <= code.rfind("*/", 0, at)
        and 'R"' not in code
    ):
        return True
    return "PYBIND11_MODULE" in code and "PYBIND11_MODULE" in cpp.blanked(code)


def kernel_names(code: str) -> set[str]:
    try:
        return {each.name for each in _definitions(code) if each.is_kernel and each.name}
    except cpp.Unbalanced:
        return set()


@functools.lru_cache(maxsize=64)
def splice(baseline: str, lone: str) -> str | None:
    """The baseline with `lone` in it; None if no kernel has one match there, or braces do not pair up."""
    includes, lone = "".join(line.rstrip() + "\n" for line in _INCLUDE.findall(lone)), _INCLUDE.sub("", lone)
    try:
        old, new = list(_definitions(baseline)), list(_definitions(lone))
    except cpp.Unbalanced:
        return None
    texts: dict[_Definition, str] = {}
    pending = for_kernels = ""  # what the baseline lacks goes above the code that may need it
    for definition in new:
        pending += lone[definition.lead : definition.start]
        text = lone[definition.start : definition.end]
        if not (replaced := _replaced_by(definition, old)):
            pending += text
        elif definition.is_kernel:
            texts |= dict.fromkeys(replaced, text)
            for_kernels, pending = for_kernels + pending, ""
        else:
            texts |= dict.fromkeys(replaced, f"\n{pending}{text}")
            pending = ""
    if not (kernels := [each for each in old if each.is_kernel and each in texts]):
        return None
    texts[kernels[0]] = f"\n{for_kernels}{texts[kernels[0]]}"
    texts[kernels[-1]] += pending + "\n"
    for place in reversed(old):
        if place in texts:
            baseline = baseline[: place.start] + texts[place] + baseline[place.end :]
    return includes + baseline


def _replaced_by(wanted: _Definition, among: list[_Definition]) -> list[_Definition]:
    """The definitions that it replaces. A kernel may change its parameters; a helper then overloads."""
    named = [each for each in among if each.name == wanted.name and each.is_kernel == wanted.is_kernel]
    same = [each for each in named if wanted.name and each.parameters == wanted.parameters]
    if same or not wanted.is_kernel:
        return same
    alike = [each for each in named if len(each.parameters or ()) == len(wanted.parameters or ())]
    return next((found for found in (alike, named) if len(found) == 1), [])


def _definitions(source: str) -> Iterator[_Definition]:
    code, lead, position = cpp.blanked(source), 0, 0
    while boundary := _BOUNDARY.search(code, position):
        head, position = code[lead : boundary.start()], boundary.end()
        function = None
        if boundary[0] == "}" or (boundary[0] == "{" and _SCOPE.fullmatch(head)):
            lead = position
            continue
        if boundary[0] == "{":
            position = cpp.closing_brace(code, position) + 1
            if head.count("(") > head.count(")") or not (function := _FUNCTION.fullmatch(cpp.shape_of(head))):
                continue  # a type or an initialiser, which goes on to its semicolon
        start = lead + len(head) - len(head.lstrip())
        if function:
            yield _Definition(
                lead, start, position, function[1], _types(head, function[1]), "__global__" in head
            )
        else:
            yield _Definition(lead, start, position, _declared_name(head), None, False)
        lead = position
    if code[lead:].strip():
        raise cpp.Unbalanced
    yield _Definition(lead, len(code), len(code), None, None, False)


def _declared_name(head: str) -> str | None:
    """The name of a constant, an alias or a type. A prototype has none: it may be repeated."""
    declaration = cpp.Declaration((), head.partition("{")[0], "")
    names = declaration.names
    return names[0] if len(names) == 1 and "(" not in declaration.shape.partition("=")[0] else None


def _types(head: str, name: str) -> tuple[str, ...]:
    """A function's parameter types. A specialisation's arguments count as one more."""
    found = re.search(rf"\b{name}\s*(<[^()]*>)?\s*\((.*)\)", head, re.S)
    parameters = (each.partition("=")[0].strip() for each in (found[2] if found else "").split(","))
    types = (re.sub(r"\b(?:const|__restrict(?:__)?)\b|(?<=[\s*&])\w+$|\s", "", each) for each in parameters)
    return ("".join(((found and found[1]) or "").split()), *types)


def splice_notes(baseline: str | None, kernel: str | None) -> tuple[Finding, ...]:
    if baseline and kernel and is_lone_kernel(kernel) and splice(baseline, kernel) is None:
        message = "It is not a whole file, and no complete kernel in it has one namesake in the baseline."
        return (note("not_spliced", message),)
    return ()
