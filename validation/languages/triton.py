"""Triton."""

import re

from .base import KernelLanguage

_IMPORT = re.compile(r"^[ \t]*(?:import|from)[ \t]+triton\b", re.MULTILINE)

LANGUAGE = KernelLanguage(
    "Triton", lambda code: "triton.jit" in code or ("jit" in code and _IMPORT.search(code))
)
