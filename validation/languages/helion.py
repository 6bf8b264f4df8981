"""PyTorch's tile language. It generates Triton, which is not in the row's source."""

from .base import compiled_by_itself

LANGUAGE = compiled_by_itself("Helion", r"helion\.(?:kernel|jit)")
