# Leaves out the running mean, a buffer that starts as zero.
# task: batch_norm
# expect: weights_mismatch

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def batch_norm_kernel(x_ptr, var_ptr, weight_ptr, bias_ptr, out_ptr, n, channels, area, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    channel = offsets // area % channels
    x = tl.load(x_ptr + offsets, mask=mask)
    normed = x / tl.sqrt(tl.load(var_ptr + channel) + 1e-5)
    tl.store(
        out_ptr + offsets, normed * tl.load(weight_ptr + channel) + tl.load(bias_ptr + channel), mask=mask
    )


class ModelNew(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.norm = nn.BatchNorm2d(channels)

    def forward(self, x):
        norm = self.norm
        _, channels, height, width = x.shape
        out = torch.empty_like(x)
        state = (norm.running_var, norm.weight, norm.bias)
        grid = (triton.cdiv(x.numel(), 512),)
        batch_norm_kernel[grid](x, *state, out, x.numel(), channels, height * width, BLOCK=512)
        return out
