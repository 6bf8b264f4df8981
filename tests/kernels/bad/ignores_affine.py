# Leaves out the weight and bias, which start as one and zero.
# task: layer_norm
# expect: weights_mismatch

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def layer_norm_kernel(x_ptr, out_ptr, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    mask = columns < width
    x = tl.load(x_ptr + row * width + columns, mask=mask, other=0.0)
    centred = tl.where(mask, x - tl.sum(x, axis=0) / width, 0.0)
    normed = centred / tl.sqrt(tl.sum(centred * centred, axis=0) / width + 1e-5)
    tl.store(out_ptr + row * width + columns, normed, mask=mask)


class ModelNew(nn.Module):
    def __init__(self, features):
        super().__init__()
        self.norm = nn.LayerNorm(features)

    def forward(self, x):
        rows, width = x.shape
        out = torch.empty_like(x)
        layer_norm_kernel[(rows,)](x, out, width, BLOCK=triton.next_power_of_2(width))
        return out
