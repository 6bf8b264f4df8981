# Is right on a task whose outputs are all tiny.
# task: softmax_wide

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def softmax_kernel(x_ptr, out_ptr, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    mask = columns < width
    x = tl.load(x_ptr + row * width + columns, mask=mask, other=-float("inf"))
    weights = tl.exp(x - tl.max(x, axis=0))
    tl.store(out_ptr + row * width + columns, weights / tl.sum(weights, axis=0), mask=mask)


class ModelNew(nn.Module):
    def forward(self, x):
        rows, width = x.shape
        out = torch.empty_like(x)
        softmax_kernel[(rows,)](x, out, width, BLOCK=triton.next_power_of_2(width), num_warps=16)
        return out
