"""Destination-passing style: after its inputs, the function is given the outputs to fill."""

from .function import FunctionConvention

CONVENTION = FunctionConvention()
