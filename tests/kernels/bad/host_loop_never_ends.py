# Looks for a block size in a loop that never ends.
# task: swish
# expect: timeout

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def swish_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask)
    tl.store(out_ptr + offsets, x * tl.sigmoid(x), mask=mask)


class ModelNew(nn.Module):
    def forward(self, x):
        block = 0
        while block < x.numel():
            block *= 2
        out = torch.empty_like(x)
        swish_kernel[(1,)](x, out, x.numel(), BLOCK=block)
        return out
