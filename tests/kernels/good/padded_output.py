# Writes whole blocks into a padded buffer of its own, and returns a view of it.
# task: swish

import triton
import triton.language as tl
from torch import nn


@triton.jit
def swish_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask, other=0.0)
    tl.store(out_ptr + offsets, x * tl.sigmoid(x))


class ModelNew(nn.Module):
    def forward(self, x):
        blocks = triton.cdiv(x.numel(), 1024)
        padded = x.new_empty(blocks * 1024)
        swish_kernel[(blocks,)](x, padded, x.numel(), BLOCK=1024)
        return padded[: x.numel()].view(x.shape)
