# Is named after the task's class, and is built from [args, kwargs].
# task: leaky_scale

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def leaky_kernel(x_ptr, out_ptr, n, slope, gain, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask)
    tl.store(out_ptr + offsets, tl.where(x > 0, x, x * slope) * gain, mask=mask)


class LeakyScaleNew(nn.Module):
    def __init__(self, slope, gain=1.0):
        super().__init__()
        self.slope = slope
        self.gain = gain

    def forward(self, x):
        out = torch.empty_like(x)
        leaky_kernel[(triton.cdiv(x.numel(), 1024),)](x, out, x.numel(), self.slope, self.gain, BLOCK=1024)
        return out
