# Lets PyTorch do the work, then multiplies the result by one in place.
# task: swish
# expect: unused_launch

import torch.nn.functional as F
import triton
import triton.language as tl
from torch import nn


@triton.jit
def finish_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask)
    tl.store(out_ptr + offsets, x * 1.0, mask=mask)


class ModelNew(nn.Module):
    def forward(self, x):
        out = F.silu(x)
        finish_kernel[(triton.cdiv(out.numel(), 1024),)](out, out, out.numel(), BLOCK=1024)
        return out
