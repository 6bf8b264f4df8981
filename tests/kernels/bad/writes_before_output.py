# Parks each row's maximum one element before the start of the output.
# task: softmax
# expect: out_of_bounds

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
    top = tl.max(x, axis=0)
    tl.store(out_ptr - 1, top)
    weights = tl.exp(x - top)
    tl.store(out_ptr + row * width + columns, weights / tl.sum(weights, axis=0), mask=mask)


class ModelNew(nn.Module):
    def forward(self, x):
        rows, width = x.shape
        out = torch.empty_like(x)
        softmax_kernel[(rows,)](x, out, width, BLOCK=triton.next_power_of_2(width))
        return out
