# Returns a dict, with its keys in another order than the reference's.
# task: row_range_dict

import triton
import triton.language as tl
from torch import nn


@triton.jit
def range_kernel(x_ptr, low_ptr, high_ptr, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    mask = columns < width
    x = tl.load(x_ptr + row * width + columns, mask=mask, other=-float("inf"))
    tl.store(low_ptr + row, tl.min(tl.where(mask, x, float("inf")), axis=0))
    tl.store(high_ptr + row, tl.max(x, axis=0))


class ModelNew(nn.Module):
    def forward(self, x):
        rows, width = x.shape
        low, high = x.new_empty(rows), x.new_empty(rows)
        range_kernel[(rows,)](x, low, high, width, BLOCK=triton.next_power_of_2(width))
        return {"high": high, "low": low}
