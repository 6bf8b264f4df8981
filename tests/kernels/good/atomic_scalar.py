# Sums with atomics, in no fixed order, into a tensor with no dimensions.
# task: mse

import triton
import triton.language as tl
from torch import nn


@triton.jit
def mse_kernel(x_ptr, y_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    error = tl.load(x_ptr + offsets, mask=mask, other=0.0) - tl.load(y_ptr + offsets, mask=mask, other=0.0)
    tl.atomic_add(out_ptr, tl.sum(error * error, axis=0) / n)


class ModelNew(nn.Module):
    def forward(self, x, y):
        out = x.new_zeros(())
        mse_kernel[(triton.cdiv(x.numel(), 512),)](x, y, out, x.numel(), BLOCK=512)
        return out
