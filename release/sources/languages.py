"""What a kernel's text shows about how it is called."""

import re

from release.validation.contract import Convention

_PYTHON = re.compile(r"^(?:import [\w.]+(?:$|[ ,])|from [\w.]+ import |def \w+\(|class \w+New\()", re.M)
_CANDIDATE_CLASS = re.compile(r"^[ \t]*(?:class[ \t]+\w*New\b|ModelNew[ \t]*=)", re.M)


def detect_convention(code: str) -> Convention:
    return Convention.MODEL if "import " in code and _PYTHON.search(code) else Convention.EXTENSION


def has_entry_point(code: str, convention: Convention) -> bool:
    if convention is Convention.EXTENSION:
        return "PYBIND11_MODULE" in code
    return _CANDIDATE_CLASS.search(code) is not None
