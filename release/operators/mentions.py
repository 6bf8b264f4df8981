"""Operators where there is no PyTorch reference: those that names, words and a kernel's calls mention."""

import re

from release.operators.names import family_of, known_name

_WORD = re.compile(r"[A-Z]?[a-z]+(?:\d+[a-z]?(?![a-z]))?|[A-Z]+\d*(?![a-z])")
_LIBRARY_FAMILIES = ("blas1", "blas2", "blas3", "solver")
_MOST_WORDS = 4  # scaled_dot_product_attention
_KERNEL_NAME = re.compile(
    r"(?:@triton\.jit\b[^\n]*\s*def|__global__(?:\s*(?:void|static|inline|__launch_bounds__\s*\([^)]*\)))+)\s+(\w+)"
)
_PRIMITIVE = re.compile(r"tl\.(?:math\.)?(\w+)\(|\b(?:__)?(exp|log|tanh|erf|sin|cos|r?sqrt|pow)f?\(")
# In a name or a sentence, these are more often plain words than operators.
_PLAIN_WORDS = frozenset(
    """t all any where take mode her inner cross normal round log ge le ne eq lt gt dist diff trace repeat
    stack tile sign solve unique threshold negative absolute inv chunk broadcast diagonal diag""".split()  # noqa: SIM905
)


def named_operators(text: str) -> tuple[str, ...]:
    """The longest match wins: `fused_layer_norm` is `layer_norm`, not `norm`."""
    words = [word.lower() for word in _WORD.findall(re.sub(r"(Re|Si|Ge|Swi)(G?LU)", _one_word, text))]
    found, start = [], 0
    while start < len(words):
        for end in range(min(start + _MOST_WORDS, len(words)), start, -1):
            letters = "".join(words[start:end])
            if letters not in _PLAIN_WORDS and (name := known_name(letters)):
                found.append(name)
                break
        start = end
    return tuple(dict.fromkeys(found))


def named_routines(text: str) -> tuple[str, ...]:
    """Those of BLAS and LAPACK that stand as words: `gemv` in `rocblas_gemv_kernels.cpp`."""
    names = map(known_name, re.findall(r"[a-z0-9]+", text.lower()))
    return tuple(dict.fromkeys(name for name in names if name and family_of(name) in _LIBRARY_FAMILIES))


def kernel_operators(code: str) -> tuple[str, ...]:
    """What its kernels are named after, or else the mathematical functions that they call."""
    if named := named_operators(" and ".join(_KERNEL_NAME.findall(code))):
        return named
    calls = (triton or cpp for triton, cpp in _PRIMITIVE.findall(code))
    names = ("matmul" if call == "dot" else known_name(call) for call in calls if call != "where")
    return tuple(dict.fromkeys(name for name in names if name and family_of(name) != "layout"))


def _one_word(match: re.Match[str]) -> str:
    return match[0].capitalize()
