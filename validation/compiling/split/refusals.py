"""Host code that nvcc may refuse, and that an ordinary compiler would let pass."""

import re
from collections.abc import Iterable

from ...contract.cpp import blanked, declarations, directives, shape_of
from ..rewriting import Unreadable, launched

_CALLED = re.compile(r"(\w+)\s*(?:<[^<>();]*>\s*)?\(")
_UNQUALIFIED = re.compile(r"(?<![\w.])(?<!::)(?<!->)[A-Za-z_]\w*")
_DESIGNATOR = re.compile(r"[{,]\s*(?:\.[A-Za-z_]\w*|\[\w+\])\s*=(?!=)")


def require_plain_host_code(host: str, device_functions: Iterable[str]) -> None:
    """`host` is the source less its kernels' bodies and these functions, with its launches as written."""
    found = list(declarations(blanked(host)))
    kernels = {each.names[0] for each in found if "__global__" in each.text and each.names}
    bodies = "\n".join(each.body for each in found)
    macros = "\n".join(blanked(line[0], keep_directives=True) for line in directives(host))
    if called := kernels.intersection(_CALLED.findall(f"{bodies}\n{macros}")):
        raise Unreadable(f"a call of {min(called)} without a configuration")
    for callee in launched(blanked(host, keep_directives=True)):
        if kernels.isdisjoint(re.findall(r"\w+", callee)):
            raise Unreadable(f"a launch of {callee.strip()}, which may be no kernel")
    # With the device's function gone, the host would find another of that name, or an implicit constructor.
    heads = (shape_of(each.partition("{")[0]) for each in device_functions)
    names = {name for head in heads if "operator" not in head for name in _CALLED.findall(head)[:1]}
    if named := {*names, "__shared__"}.intersection(_UNQUALIFIED.findall(bodies)):
        raise Unreadable(f"{min(named)} in host code")
    if any("__launch_bounds__" in each.text and "__global__" not in each.text for each in found):
        raise Unreadable("__launch_bounds__ in host code")
    if _DESIGNATOR.search(bodies):  # clang takes them in any order
        raise Unreadable("a designated initialiser")
