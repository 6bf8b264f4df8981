"""CUTLASS's Python language. CuTe in C++ is CUDA."""

from .base import compiled_by_itself

LANGUAGE = compiled_by_itself("CuTe DSL", r"(?:\w+\.)?cute\.(?:kernel|jit)")
