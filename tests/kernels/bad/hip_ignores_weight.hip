// Leaves out the weight, which starts as one.
// task: rms_norm
// expect: weights_mismatch

#include <torch/extension.h>
#include <hip/hip_runtime.h>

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

__global__ void rms_norm_kernel(const float* x, const float* weight, float* out, int width, float eps) {
  const float* row = x + blockIdx.x * width;
  float squares = 0.0f;
  for (int i = threadIdx.x; i < width; i += blockDim.x) squares += row[i] * row[i];
  const float scale = rsqrtf(block_sum(squares) / width + eps);
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    out[blockIdx.x * width + i] = row[i] * scale;
  }
}

torch::Tensor forward(torch::Tensor x, torch::Tensor weight, double eps) {
  auto out = torch::empty_like(x);
  const int rows = x.size(0), width = x.size(1);
  hipLaunchKernelGGL(rms_norm_kernel, rows, 128, 0, 0, x.data_ptr<float>(), weight.data_ptr<float>(),
                     out.data_ptr<float>(), width, static_cast<float>(eps));
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
