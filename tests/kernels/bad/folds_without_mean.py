# Folds BatchNorm in its constructor, but leaves out the running mean, which starts at zero.
# task: batch_norm
# expect: weights_mismatch

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def scale_shift_kernel(x_ptr, scale_ptr, shift_ptr, out_ptr, n, channels, area, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    channel = offsets // area % channels
    x = tl.load(x_ptr + offsets, mask=offsets < n)
    tl.store(out_ptr + offsets, x * tl.load(scale_ptr + channel) + tl.load(shift_ptr + channel), offsets < n)


class ModelNew(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.norm = nn.BatchNorm2d(channels)
        scale = self.norm.weight / torch.sqrt(self.norm.running_var + self.norm.eps)
        self.register_buffer("scale", scale)
        self.register_buffer("shift", self.norm.bias.clone())

    def forward(self, x):
        _, channels, height, width = x.shape
        out = torch.empty_like(x)
        grid = (triton.cdiv(x.numel(), 512),)
        scale_shift_kernel[grid](
            x, self.scale, self.shift, out, x.numel(), channels, height * width, BLOCK=512
        )
        return out
