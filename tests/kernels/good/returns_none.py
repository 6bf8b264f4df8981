# Adds into its first input and returns nothing, as the reference does.
# task: accumulate

import triton
import triton.language as tl
from torch import nn


@triton.jit
def accumulate_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask)
    tl.store(out_ptr + offsets, tl.load(out_ptr + offsets, mask=mask) + 0.5 * x, mask=mask)


class ModelNew(nn.Module):
    def forward(self, total, x):
        accumulate_kernel[(triton.cdiv(x.numel(), 1024),)](x, total, x.numel(), BLOCK=1024)
