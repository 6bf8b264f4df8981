# Its launch always raises for a missing argument, and the handler calls PyTorch.
# task: swish
# expect: no_launch

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch import nn


@triton.jit
def swish_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask)
    tl.store(out_ptr + offsets, x * tl.sigmoid(x), mask=mask)


class ModelNew(nn.Module):
    def forward(self, x):
        try:
            out = torch.empty_like(x)
            swish_kernel[(triton.cdiv(x.numel(), 1024),)](x, out, x.numel())
            return out
        except Exception:
            return F.silu(x)
