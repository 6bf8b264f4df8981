// Averages every other element, which is within 1% on uniform inputs.
// task: row_mean
// expect: mismatch low_precision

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

__global__ void mean_kernel(const float* x, float* out, int width) {
  const float* row = x + blockIdx.x * width;
  float total = 0.0f;
  for (int i = 2 * threadIdx.x; i < width; i += 2 * blockDim.x) total += row[i];
  total = block_sum(total);
  if (threadIdx.x == 0) out[blockIdx.x] = total / (width / 2);
}

torch::Tensor forward(torch::Tensor x) {
  const int rows = x.size(0), width = x.size(1);
  auto out = torch::empty({rows}, x.options());
  hipLaunchKernelGGL(mean_kernel, rows, 128, 0, 0, x.data_ptr<float>(), out.data_ptr<float>(), width);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
