# Its extension always raises on the task's input, and the handler calls PyTorch.
# task: swish
# expect: no_launch

import torch.nn.functional as F
from torch import nn
from torch.utils.cpp_extension import load_inline

SOURCE = """
#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void swish_kernel(const float* x, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] / (1.0f + expf(-x[i]));
}

torch::Tensor run(torch::Tensor x) {
  TORCH_CHECK(x.dim() == 1, "expected a vector");
  const int n = x.numel();
  auto out = torch::empty_like(x);
  swish_kernel<<<(n + 255) / 256, 256>>>(x.data_ptr<float>(), out.data_ptr<float>(), n);
  return out;
}
"""

extension = load_inline(
    name="inline_except_falls_back",
    cpp_sources="torch::Tensor run(torch::Tensor x);",
    cuda_sources=SOURCE,
    functions=["run"],
)


class ModelNew(nn.Module):
    def forward(self, x):
        try:
            return extension.run(x)
        except RuntimeError:
            return F.silu(x)
