"""KernelBench: Python that defines `ModelNew`, with Triton kernels or C++ that it builds as it loads."""

from ..base import CallingConvention


class ModelConvention(CallingConvention):
    defines_model = can_shrink = True


CONVENTION = ModelConvention()
