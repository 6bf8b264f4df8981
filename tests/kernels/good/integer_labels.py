# Indexes with an integer input, which must stay an integer within its range.
# task: cross_entropy

import triton
import triton.language as tl
from torch import nn


@triton.jit
def cross_entropy_kernel(x_ptr, labels_ptr, out_ptr, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    mask = columns < width
    x = tl.load(x_ptr + row * width + columns, mask=mask, other=-float("inf"))
    top = tl.max(x, axis=0)
    chosen = tl.load(x_ptr + row * width + tl.load(labels_ptr + row))
    tl.store(out_ptr + row, tl.log(tl.sum(tl.exp(x - top), axis=0)) + (top - chosen))


class ModelNew(nn.Module):
    def forward(self, logits, labels):
        rows, width = logits.shape
        out = logits.new_empty(rows)
        cross_entropy_kernel[(rows,)](logits, labels, out, width, BLOCK=triton.next_power_of_2(width))
        return out
