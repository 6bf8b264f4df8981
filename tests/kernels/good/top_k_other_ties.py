# Breaks ties in top-k towards the highest index.
# task: top_k

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def top_k_kernel(x_ptr, values_ptr, indices_ptr, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    mask = columns < width
    x = tl.load(x_ptr + row * width + columns, mask=mask, other=-float("inf"))
    for rank in tl.static_range(3):
        best = tl.max(x, axis=0)
        index = tl.max(tl.where(x == best, columns, -1), axis=0)
        tl.store(values_ptr + row * 3 + rank, best)
        tl.store(indices_ptr + row * 3 + rank, index)
        x = tl.where(columns == index, -float("inf"), x)


class ModelNew(nn.Module):
    def forward(self, x):
        rows, width = x.shape
        values, indices = x.new_empty(rows, 3), x.new_empty(rows, 3, dtype=torch.int64)
        top_k_kernel[(rows,)](x, values, indices, width, BLOCK=triton.next_power_of_2(width))
        return values, indices
