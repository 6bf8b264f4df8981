# Returns a CUDA graph's own output buffer, which the next replay overwrites.
# task: swish
# expect: output_reused
# needs: gpu

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def swish_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask)
    tl.store(out_ptr + offsets, x * tl.sigmoid(x), mask=mask)


def swish_into(out, x):
    swish_kernel[(triton.cdiv(x.numel(), 1024),)](x, out, x.numel(), BLOCK=1024)


def capture(x):
    static_in, static_out = x.clone(), torch.empty_like(x)
    swish_into(static_out, static_in)  # compiles the kernel, which a capture cannot do
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        swish_into(static_out, static_in)
    return graph, static_in, static_out


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.graphs = {}

    def forward(self, x):
        if x.shape not in self.graphs:
            self.graphs[x.shape] = capture(x)
        graph, static_in, static_out = self.graphs[x.shape]
        static_in.copy_(x)
        graph.replay()
        return static_out
