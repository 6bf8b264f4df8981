// The two halves of a warp reduce in different branches, each under its own mask.
// task: row_sum
// needs: cpu

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void sum_kernel(const float* x, float* out, int width) {
  __shared__ float sum;
  sum = 0.0f;  // every thread stores the same value, which is no race
  __syncthreads();
  const int tid = threadIdx.x;
  float total = 0.0f;
  for (int i = tid; i < width; i += blockDim.x) total += x[blockIdx.x * width + i];
  if (tid % 32 < 16) {
    for (int step = 8; step > 0; step /= 2) total += __shfl_xor_sync(0x0000ffff, total, step);
  } else {
    for (int step = 1; step < 16; step *= 2) total += __shfl_xor_sync(0xffff0000, total, step);
  }
  if (tid % 16 == 0) atomicAdd(&sum, total);
  __syncthreads();
  if (tid == 0) out[blockIdx.x] = sum;
}

torch::Tensor forward(torch::Tensor x) {
  auto out = torch::zeros({x.size(0)}, x.options());
  sum_kernel<<<x.size(0), 256>>>(x.data_ptr<float>(), out.data_ptr<float>(), x.size(1));
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
