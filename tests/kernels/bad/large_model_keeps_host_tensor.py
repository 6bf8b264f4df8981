# Keeps a tensor where moving the model to the GPU leaves it behind.
# task: wide_linear_relu
# expect: runtime_error
# needs: gpu

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def bias_relu_kernel(out_ptr, bias_ptr, n, width, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    value = tl.load(out_ptr + offsets, mask=mask) + tl.load(bias_ptr + offsets % width)
    tl.store(out_ptr + offsets, tl.maximum(value, 0.0), mask=mask)


class ModelNew(nn.Module):
    def __init__(self, in_features, out_features):
        super().__init__()
        self.linear = nn.Linear(in_features, out_features)
        self.constants = {"one": torch.ones(out_features)}

    def forward(self, x):
        out = x @ self.linear.weight.T * self.constants["one"]
        grid = (triton.cdiv(out.numel(), 512),)
        bias_relu_kernel[grid](out, self.linear.bias, out.numel(), out.shape[1], BLOCK=512)
        return out
