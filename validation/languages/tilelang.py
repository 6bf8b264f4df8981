"""The tile language that is built on TVM."""

from .base import compiled_by_itself

LANGUAGE = compiled_by_itself("TileLang", r"\w+\.prim_func|tilelang\.\w*jit")
