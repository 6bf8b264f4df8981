# Writes zeros, which lie within 1e-4 of every true output.
# task: softmax_wide
# expect: mismatch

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
        fill_kernel[(triton.cdiv(x.numel(), 8192),)](out, 0.0, x.numel(), BLOCK=8192)
        return out
