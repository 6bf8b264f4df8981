"""Tasks and kernels as KernelBench's evaluator loads them. It accepts fewer forms than the judge."""

import re
import symtable
import warnings

from release.exporting.interface import interface_of
from release.model.entry import Entry
from release.store.manifest import ADAPTER_MARK
from release.validation.contract import Convention

_FUTURE = re.compile(r"^from __future__ import [\w, ]+$", re.M)
_LARGEST_CASE = """
def get_inputs(cases=get_inputs):
    listed = (list(case) if isinstance(case, (list, tuple)) else [case] for case in cases())
    return max(listed, key=lambda case: sum(getattr(each, "nbytes", 0) for each in case))
"""
_NO_ARGUMENTS = """
def get_init_inputs():
    return []
"""
_BY_POSITION = """
def get_init_inputs(stated=get_init_inputs, model=Model):
    import inspect

    given = stated()
    if isinstance(given, dict):
        given = [[], given]
    if len(given) != 2 or not isinstance(given[0], (list, tuple)) or not isinstance(given[1], dict):
        return given
    bound = inspect.signature(model).bind(*given[0], **given[1])
    bound.apply_defaults()
    return list(bound.args)
"""


def task_file(entry: Entry) -> str:
    """The reference, and after it what makes it give one list of inputs and one of arguments."""
    code, added = entry.reference_code or "", []
    if re.search(r"^[ \t]+yield\b", _function(code, "get_inputs"), re.M):
        added.append(_LARGEST_CASE)
    if "get_init_inputs" not in code:
        added.append(_NO_ARGUMENTS)
    elif re.search(r"\{|\bdict\(", _function(code, "get_init_inputs")):
        added.append(_BY_POSITION)
    return code + ADAPTER_MARK + "\n".join(added) if added else code


def _function(code: str, name: str) -> str:
    found = re.search(rf"^def {name}\(.*?(?=^[^\s#)]|\Z)", code, re.M | re.S)
    return found[0] if found else ""


def sample_file(entry: Entry) -> str | None:
    """The kernel as a module that defines `ModelNew` and needs no other, which is how Triton is loaded."""
    if entry.convention is not Convention.MODEL or entry.files or not (code := entry.kernel_code):
        return None
    [name] = interface_of(entry).names
    if not re.search(rf"^(?:class[ \t]+{name}\b|{name} *=)", code, re.M):
        return None
    (bound, used), (of_task, _) = _globals(code), _globals(entry.reference_code or "")
    if (used - bound) & of_task or re.search(r"^class Model\(Model\)", code, re.M):
        both = f"{entry.reference_code}\n\n{code}"
        code = "\n".join([*_FUTURE.findall(both), _FUTURE.sub("", both)])
    return code if name == "ModelNew" else f"{code}\n\nModelNew = {name}\n"


def _globals(code: str) -> tuple[set[str], set[str]]:
    """The global names that Python code binds, and those that it uses."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = symtable.symtable(code, "code", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set(), set()
    scopes = [module]
    for scope in scopes:
        scopes += scope.get_children()
    symbols = (symbol for scope in scopes for symbol in scope.get_symbols())
    bound = {each.get_name() for each in module.get_symbols() if each.is_assigned() or each.is_imported()}
    return bound, {each.get_name() for each in symbols if each.is_global() and each.is_referenced()}
