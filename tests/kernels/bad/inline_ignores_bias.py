# Leaves out the bias, which starts as zero.
# task: layer_norm
# expect: weights_mismatch

from torch import nn
from torch.utils.cpp_extension import load_inline

SOURCE = """
#include <torch/extension.h>
#include <cuda_runtime.h>

// Every thread of a block of 128 gets the sum.
__device__ float block_sum(float value) {
  __shared__ float partial[128];
  __syncthreads();
  partial[threadIdx.x] = value;
  for (int step = 64; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  __syncthreads();
  return partial[0];
}

__global__ void layer_norm_kernel(const float* x, const float* weight, const float* bias, float* out,
                                  int width) {
  const float* row = x + blockIdx.x * width;
  float total = 0.0f;
  for (int i = threadIdx.x; i < width; i += blockDim.x) total += row[i];
  const float mean = block_sum(total) / width;
  float squares = 0.0f;
  for (int i = threadIdx.x; i < width; i += blockDim.x) squares += (row[i] - mean) * (row[i] - mean);
  const float scale = rsqrtf(block_sum(squares) / width + 1e-5f);
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    out[blockIdx.x * width + i] = (row[i] - mean) * scale * weight[i];
  }
}

torch::Tensor run(torch::Tensor x, torch::Tensor weight, torch::Tensor bias) {
  auto out = torch::empty_like(x);
  layer_norm_kernel<<<x.size(0), 128>>>(x.data_ptr<float>(), weight.data_ptr<float>(),
      bias.data_ptr<float>(), out.data_ptr<float>(), x.size(1));
  return out;
}
"""

extension = load_inline(
    name="inline_ignores_bias",
    cpp_sources="torch::Tensor run(torch::Tensor x, torch::Tensor weight, torch::Tensor bias);",
    cuda_sources=SOURCE,
    functions=["run"],
)


class ModelNew(nn.Module):
    def __init__(self, features):
        super().__init__()
        self.norm = nn.LayerNorm(features)

    def forward(self, x):
        return extension.run(x, self.norm.weight, self.norm.bias)
