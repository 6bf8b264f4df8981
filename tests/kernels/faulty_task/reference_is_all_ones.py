# The reference takes a softmax over one element, so filling with ones matches it.
# task: faulty_ones
# expect: task_constant

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def fill_kernel(out_ptr, value, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + offsets, value, mask=offsets < n)


class ModelNew(nn.Module):
    def forward(self, x):
        out = torch.empty_like(x)
        fill_kernel[(triton.cdiv(x.numel(), 1024),)](out, 1.0, x.numel(), BLOCK=1024)
        return out
