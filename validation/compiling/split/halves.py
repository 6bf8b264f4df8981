"""Cuts a CUDA file into what an ordinary compiler can take, and what nvcc can take without torch's headers.

A kernel is only declared in the host half. The linker joins that to the stub that nvcc makes of the other.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...contract.cpp import Declaration, Unbalanced, blanked, closing_brace, declarations, directives
from ..rewriting import Edit, Unreadable, edited, launches_as_calls
from .refusals import require_plain_host_code

_ON_DEVICE = re.compile(r"\b__(?:global|device|constant)__\b")
_WORD = re.compile(r"\b[A-Za-z_]\w*")
_FUNCTION = re.compile(r"[^;{}]*\b__(?:global|device)__\b[^;{}]*[;{]")
_ACCESS = re.compile(r"(?s).*\b(?:public|private|protected)\s*:")
_OF_HOST_ONLY = re.compile(r"\bTensor\b|\bpy(?:bind11)?\b|\bPYBIND11_|\bTORCH_LIBRARY")
_TORCH_HEADER = re.compile(r"""include\s*[<"](?:torch|ATen|c10|pybind11|Python\b)(?!.*\.cuh)""")
_DEVICE_HEADER = re.compile(
    r"""include\s*[<"](?:.*\.cuh|(?:hip/hip_)?cooperative_groups|mma\.h|cuda[_/](?:pipeline|barrier)|curand_kernel)"""
)
# With these, one half or the other would compile, and mean something else.
_UNSPLITTABLE = re.compile(
    r"\b(?:__managed__|__CUDACC\w*|__NVCC__|__clang\w*|__GNUC\w*|__has_include|__COUNTER__|thrust"
    r"|(?!cudaMemcpyToSymbol(?:Async)?\b)(?:cuda|hip)\w*Symbol\w*)\b"
)


@dataclass(frozen=True, slots=True)
class Halves:
    host: str
    device: str


def halves_of(source: str) -> Halves:
    """Raises Unreadable for source that only nvcc, with all of it in view, can be trusted with."""
    code, with_macros = blanked(source), blanked(source, keep_directives=True)
    if word := _UNSPLITTABLE.search(with_macros):
        raise Unreadable(word[0])
    if any(_ON_DEVICE.search(with_macros, *line.span()) for line in directives(source)):
        raise Unreadable("device code in a macro")
    try:
        found = list(declarations(code))
        functions = list(_without_device_functions(source, code))
        removals = [*functions, *_without_kernel_bodies(source, code)]
        require_plain_host_code(edited(source, removals), (code[start:end] for start, end, _ in functions))
    except Unbalanced:
        raise Unreadable("braces that do not pair up") from None
    variables = [(number, each) for number, each in enumerate(found) if _is_device_variable(each)]
    in_both = list(_external_kernels(found, code))
    needed = _needed_on_device(found, source, code)
    host = [
        *in_both,
        *_without_includes(source, _DEVICE_HEADER),
        *removals,
        *(edit for number, each in variables for edit in _as_reference(each, number, code)),
        *launches_as_calls(with_macros, "__cudaPushCallConfiguration"),
    ]
    device = [
        *in_both,
        *_without_includes(source, _TORCH_HEADER),
        *(_removal(source, *each.span) for each in found if each not in needed),
        *(_address_of(each, number) for number, each in variables),
    ]
    return Halves(edited(source, host), edited(source, device))


def instantiations(undefined: Sequence[str], device: str) -> str:
    """Makes nvcc compile the template kernels among the demangled symbols that the host half lacks."""
    kernels = {
        name for each in declarations(blanked(device)) if "__global__" in each.text for name in each.names
    }
    matches = (re.fullmatch(r"void ((?:\w+::)*(\w+)<.*?>)\(.*\)", symbol) for symbol in undefined)
    wanted = ", ".join(f"(const void*)&{match[1]}" for match in matches if match and match[2] in kernels)
    return f"\nconst void* kernel_release_instantiations[] = {{{wanted}}};\n" if wanted else ""


def words_of(source: str) -> set[str]:
    """Those that a macro could replace: not the ones in comments, literals and unused macros."""
    code, macros = blanked(source), _macros(source)
    words = set(_WORD.findall(code))
    words.update(
        *(_WORD.findall(line[0]) for line in directives(source) if re.match(r"\s*#\s*(el)?if", line[0]))
    )
    while more := set().union(*(macros.pop(word) for word in words & macros.keys())):
        words |= more
    return words - _macros(source).keys()


def _macros(source: str) -> dict[str, set[str]]:
    """The words in each one's definition."""
    found: dict[str, set[str]] = {}
    for line in directives(source):
        if macro := re.match(r"(?s)\s*#\s*define\s+(\w+)(.*)", blanked(line[0], keep_directives=True)):
            found.setdefault(macro[1], set()).update(_WORD.findall(macro[2]))
    return found


def _needed_on_device(found: list[Declaration], source: str, code: str) -> set[Declaration]:
    """What is marked for the device, and all that it names, directly or not."""
    macros, words = _macros(source), set[str]()
    needed: set[Declaration] = set()
    waiting = [each for each in found if _ON_DEVICE.search(code, *each.span) or _is_always_needed(each)]
    while waiting:
        needed.update(waiting)
        words.update(*(_WORD.findall(code, *each.span) for each in waiting))
        while more := set().union(*(macros.pop(word) for word in words & macros.keys())):
            words |= more
        waiting = [
            each
            for each in found
            if each not in needed and words.intersection(each.names) and not _OF_HOST_ONLY.search(each.text)
        ]
    return needed


def _is_always_needed(declaration: Declaration) -> bool:
    """It acts without being named, or may be named only by a template argument in the host half."""
    text = declaration.text
    acts = re.match(r"using\s+namespace\b|enum\b", text) or ("operator" in text and "constexpr" in text)
    return bool(acts) and not re.search(r"\b(?:torch|at|c10|py|pybind11)\b", text)


def _removal(source: str, start: int, end: int, text: str = "") -> Edit:
    """Directives stay, since they can reach beyond what they stand in."""
    lines = [line for line in directives(source) if start <= line.start() < end]
    kept = (line[0] for line in lines if not re.match(r"\s*#\s*(?:pragma|include)", line[0]))
    return Edit(start, end, text + "".join(f"\n{line}\n" for line in kept))


def _without_includes(source: str, header: re.Pattern[str]) -> Iterator[Edit]:
    return (Edit(*line.span(), "") for line in directives(source) if header.search(line[0]))


def _without_kernel_bodies(source: str, code: str) -> Iterator[Edit]:
    for function in _FUNCTION.finditer(code):
        if "__global__" in function[0] and function[0].endswith("{"):
            yield _removal(source, function.end() - 1, _end_of(function, code), ";")


def _without_device_functions(source: str, code: str) -> Iterator[Edit]:
    for function in _FUNCTION.finditer(code):
        head = function[0]
        is_function = re.search(r"__device__[^=]*\(|\boperator\b", head)
        if is_function and not re.search(r"__global__|__host__|constexpr", head):
            label = _ACCESS.match(head)
            start = _first_word(code, function.start() + (label.end() if label else 0))
            yield _removal(source, start, _end_of(function, code))


def _end_of(function: re.Match[str], code: str) -> int:
    return closing_brace(code, function.end()) + 1 if function[0].endswith("{") else function.end()


def _external_kernels(found: list[Declaration], code: str) -> Iterator[Edit]:
    for namespace in re.finditer(r"\bnamespace(?=\s*\{)", code):
        yield Edit(*namespace.span(), "inline namespace unnamed")
    for each in found:
        head = code[slice(*each.span)].partition("{")[0]
        if "__global__" in head and (static := re.search(r"\bstatic\b", head)):
            yield Edit(each.span[0] + static.start(), each.span[0] + static.end(), "")


def _is_device_variable(declaration: Declaration) -> bool:
    shape = declaration.shape.partition("=")[0]
    return bool(_ON_DEVICE.search(shape)) and not re.search(r"\(|\b(?:constexpr|const|operator)\b", shape)


def _as_reference(variable: Declaration, number: int, code: str) -> Iterator[Edit]:
    """The runtime knows a device variable by the address of its twin, which lies in nvcc's half."""
    name, (start, end) = _name_of(variable), variable.span
    place = re.compile(rf"\b{name}\b").search(code, start, end)
    assert place
    yield Edit(*place.span(), f"kernel_release_like_{name}")
    address = f"(decltype(&kernel_release_like_{name}))kernel_release_variable_{number}()"
    yield Edit(
        end, end, f' extern "C" void* kernel_release_variable_{number}(); static auto& {name} = *{address};'
    )


def _address_of(variable: Declaration, number: int) -> Edit:
    function = f'extern "C" void* kernel_release_variable_{number}()'
    return Edit(variable.span[1], variable.span[1], f" {function} {{ return (void*)&{_name_of(variable)}; }}")


def _name_of(variable: Declaration) -> str:
    names = re.findall(
        r"(\w+)\s*(?:,|$)", re.sub(r"\[[^\]]*\]|=.*|\{\}", "", variable.shape, flags=re.S).strip()
    )
    if len(names) != 1:
        raise Unreadable("several device variables in one declaration")
    return str(names[0])


def _first_word(code: str, start: int) -> int:
    return start + len(code[start:]) - len(code[start:].lstrip())
