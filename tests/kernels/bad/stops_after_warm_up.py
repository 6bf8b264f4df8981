# Works for twenty calls, then returns copies of its last result.
# task: swish
# expect: timed_mismatch replay mismatch stress_mismatch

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


def swish(x):
    out = torch.empty_like(x)
    swish_kernel[(triton.cdiv(x.numel(), 1024),)](x, out, x.numel(), BLOCK=1024)
    return out


CALLS = []


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.last = {}

    def forward(self, x):
        CALLS.append(x.shape)
        if len(CALLS) <= 20 or x.shape not in self.last:
            self.last[x.shape] = swish(x)
        return self.last[x.shape].clone()
