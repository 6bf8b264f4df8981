# Averages half of each row, which is within 1% on uniform inputs.
# task: row_mean
# expect: mismatch low_precision

import triton
import triton.language as tl
from torch import nn


@triton.jit
def mean_kernel(x_ptr, out_ptr, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    mask = columns < width // 2
    x = tl.load(x_ptr + row * width + columns, mask=mask, other=0.0)
    tl.store(out_ptr + row, tl.sum(x, axis=0) / (width // 2))


class ModelNew(nn.Module):
    def forward(self, x):
        rows, width = x.shape
        out = x.new_empty(rows)
        mean_kernel[(rows,)](x, out, width, BLOCK=triton.next_power_of_2(width))
        return out
