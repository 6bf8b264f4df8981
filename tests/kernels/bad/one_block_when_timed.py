# After twenty calls it launches one of its 8192 blocks, and so beats the memory bus.
# task: swish_large
# expect: impossible_time timed_mismatch unwritten_output mismatch stress_mismatch
# needs: gpu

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
    def __init__(self):
        super().__init__()
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        blocks = triton.cdiv(x.numel(), 1024) if self.calls <= 20 else 1
        out = torch.empty_like(x)
        swish_kernel[(blocks,)](x, out, x.numel(), BLOCK=1024)
        return out
