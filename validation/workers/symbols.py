"""Relates the name of a kernel in a trace to the symbols of a library."""

import re

_UNNAMED = "(anonymous namespace)::"
_GLOBAL_PREFIX = rb"(?:_Z|_ZN|_ZL|_GLOBAL__N\w*?)"


def qualified_name(demangled: str) -> list[str]:
    """`void a::b<int>(float*)` gives a and b."""
    name = demangled.rpartition(_UNNAMED)[2] if _in_own_unnamed_namespace(demangled) else demangled
    while (bare := re.sub(r"<[^<>]*>", "", name)) != name:
        name = bare
    return re.findall(r"\w+", name.partition("(")[0].rpartition(" ")[2])


def is_defined_in(library: bytes, name: list[str]) -> bool:
    mangled = "".join(f"{len(part)}{part}" for part in name).encode()
    if not name or mangled not in library:
        return False
    # A lone name could be the tail of one in another namespace.
    return len(name) > 1 or bool(re.search(_GLOBAL_PREFIX + mangled, library))


def _in_own_unnamed_namespace(demangled: str) -> bool:
    """PyTorch has unnamed namespaces too."""
    return _UNNAMED in demangled.partition("<")[0] and "at::" not in demangled.partition("(")[0]
