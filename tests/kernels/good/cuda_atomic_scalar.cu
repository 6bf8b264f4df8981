// Clears a scalar with a memset, and sums into it with atomics.
// task: mse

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

__global__ void mse_kernel(const float* x, const float* y, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float error = i < n ? x[i] - y[i] : 0.0f;
  const float total = block_sum(error * error);
  if (threadIdx.x == 0) atomicAdd(out, total / n);
}

torch::Tensor forward(torch::Tensor x, torch::Tensor y) {
  const int n = x.numel();
  auto out = torch::empty({}, x.options());
  cudaMemsetAsync(out.data_ptr<float>(), 0, sizeof(float), 0);
  mse_kernel<<<(n + 127) / 128, 128>>>(x.data_ptr<float>(), y.data_ptr<float>(), out.data_ptr<float>(), n);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
