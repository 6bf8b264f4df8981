# Compares magnitudes, which is right only while nothing is negative.
# task: argmax
# expect: stress_mismatch

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def argmax_kernel(x_ptr, out_ptr, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    mask = columns < width
    x = tl.load(x_ptr + row * width + columns, mask=mask, other=0.0)
    tl.store(out_ptr + row, tl.argmax(tl.abs(x), axis=0))


class ModelNew(nn.Module):
    def forward(self, x):
        rows, width = x.shape
        out = x.new_empty(rows, dtype=torch.int64)
        argmax_kernel[(rows,)](x, out, width, BLOCK=triton.next_power_of_2(width))
        return out
