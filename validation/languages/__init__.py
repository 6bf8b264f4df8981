"""The table of kernel languages. Each member of `Language` has a module of its name, with a `LANGUAGE`."""

import re

from ..contract import Convention, Language, by_member
from .base import KernelLanguage

LANGUAGES: dict[Language, KernelLanguage] = by_member(Language, __name__, "LANGUAGE")
_BUILDS_EXTENSION = re.compile(r"load_inline\s*\(|cpp_extension\.load\s*\(")


def detect_language(code: str, convention: Convention, dialect: Language | None = None) -> Language:
    """`dialect` is what the source says its C++ is: much HIP is, letter for letter, CUDA."""
    is_cpp = convention is not Convention.MODEL or "__global__" in code or _builds_extension(code)
    if is_cpp and dialect:
        return dialect
    fitting = (name for name, each in LANGUAGES.items() if each.is_cpp == is_cpp and each.recognises(code))
    return next(fitting, Language.CUDA if is_cpp else Language.PYTORCH)


def has_python_kernel(code: str) -> bool:
    """Whether it has a kernel in one of the languages that have their own launcher."""
    return any(each.has_own_launcher and each.recognises(code) for each in LANGUAGES.values())


def _builds_extension(code: str) -> bool:
    return ("load_inline" in code or "cpp_extension" in code) and _BUILDS_EXTENSION.search(code) is not None
