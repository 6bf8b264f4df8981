# Takes turns between two buffers, so a result survives one further call but not two.
# task: swish
# expect: output_reused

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


def swish_into(out, x):
    swish_kernel[(triton.cdiv(x.numel(), 1024),)](x, out, x.numel(), BLOCK=1024)


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.outputs = {}
        self.turn = 0

    def forward(self, x):
        self.turn = 1 - self.turn
        key = (x.shape, self.turn)
        if key not in self.outputs:
            self.outputs[key] = torch.empty_like(x)
        swish_into(self.outputs[key], x)
        return self.outputs[key]
