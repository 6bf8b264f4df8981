"""robust-kbench's backward kernels, whose gradients are compared on the same grid."""

from .grid import GridConvention

CONVENTION = GridConvention()
