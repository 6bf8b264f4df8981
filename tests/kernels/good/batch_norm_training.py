# Normalises with the batch's statistics and updates the running ones, as in training mode.
# task: batch_norm

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def batch_norm_kernel(
    x_ptr, mean_ptr, var_ptr, weight_ptr, bias_ptr, out_ptr, count, area, BLOCK: tl.constexpr
):
    channel = tl.program_id(0)
    index = tl.arange(0, BLOCK)
    mask = index < count
    offsets = (index // area * tl.num_programs(0) + channel) * area + index % area
    x = tl.load(x_ptr + offsets, mask=mask, other=0.0)
    mean = tl.sum(x, axis=0) / count
    centred = tl.where(mask, x - mean, 0.0)
    squares = tl.sum(centred * centred, axis=0)
    normed = centred / tl.sqrt(squares / count + 1e-5)
    tl.store(
        out_ptr + offsets, normed * tl.load(weight_ptr + channel) + tl.load(bias_ptr + channel), mask=mask
    )
    tl.store(mean_ptr + channel, 0.9 * tl.load(mean_ptr + channel) + 0.1 * mean)
    tl.store(var_ptr + channel, 0.9 * tl.load(var_ptr + channel) + 0.1 * squares / (count - 1))


class ModelNew(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.norm = nn.BatchNorm2d(channels)

    def forward(self, x):
        norm = self.norm
        batch, channels, height, width = x.shape
        count = batch * height * width
        out = torch.empty_like(x)
        state = (norm.running_mean, norm.running_var, norm.weight, norm.bias)
        block = triton.next_power_of_2(count)
        batch_norm_kernel[(channels,)](x, *state, out, count, height * width, BLOCK=block)
        norm.num_batches_tracked += 1
        return out
