"""Operators: their canonical names and families, and how they are found in code."""

from release.operators.mentions import kernel_operators, named_operators, named_routines
from release.operators.names import canonical_name, family_of
from release.operators.reference import infer_operators

__all__ = [
    "canonical_name",
    "family_of",
    "infer_operators",
    "kernel_operators",
    "named_operators",
    "named_routines",
]
