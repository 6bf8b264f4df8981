# Uses `break`, which Triton's interpreter runs and its compiler refuses.
# task: swish
# expect: compile_error

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def swish_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    for step in range(64):
        if step * BLOCK >= n:
            break
        offsets = step * BLOCK + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + offsets, mask=offsets < n)
        tl.store(out_ptr + offsets, x * tl.sigmoid(x), mask=offsets < n)


class ModelNew(nn.Module):
    def forward(self, x):
        out = torch.empty_like(x)
        swish_kernel[(1,)](x, out, x.numel(), BLOCK=1024)
        return out
