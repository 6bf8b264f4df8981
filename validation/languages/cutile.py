"""NVIDIA's tile language in Python."""

from .base import compiled_by_itself

LANGUAGE = compiled_by_itself("cuTile", r"(?:ct|cuda\.tile)\.kernel")
