# Picks the last of several equal maxima, where the reference picks the first.
# task: argmax

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def argmax_kernel(x_ptr, out_ptr, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    mask = columns < width
    x = tl.load(x_ptr + row * width + columns, mask=mask, other=-float("inf"))
    tl.store(out_ptr + row, tl.max(tl.where(x == tl.max(x, axis=0), columns, -1), axis=0))


class ModelNew(nn.Module):
    def forward(self, x):
        rows, width = x.shape
        out = x.new_empty(rows, dtype=torch.int64)
        argmax_kernel[(rows,)](x, out, width, BLOCK=triton.next_power_of_2(width))
        return out
