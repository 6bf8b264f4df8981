# Keeps a workspace between calls, but rewrites it each time and returns a new tensor.
# task: swish

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def sigmoid_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask)
    tl.store(out_ptr + offsets, tl.sigmoid(x), mask=mask)


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.workspaces = {}

    def forward(self, x):
        if x.shape not in self.workspaces:
            self.workspaces[x.shape] = torch.empty_like(x)
        gate = self.workspaces[x.shape]
        sigmoid_kernel[(triton.cdiv(x.numel(), 1024),)](x, gate, x.numel(), BLOCK=1024)
        return x * gate
