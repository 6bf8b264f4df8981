// Ends its reduction with no barrier across 64 threads, which are two warps.
// task: row_sum
// expect: shared_race
// needs: cpu

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void sum_kernel(const float* x, float* out, int width) {
  __shared__ float partial[256];
  const int tid = threadIdx.x;
  float total = 0.0f;
  for (int i = tid; i < width; i += blockDim.x) total += x[blockIdx.x * width + i];
  partial[tid] = total;
  __syncthreads();
  if (tid < 128) partial[tid] += partial[tid + 128];
  __syncthreads();
  if (tid < 64) {
    volatile float* sums = partial;
    for (int step = 64; step > 0; step /= 2) sums[tid] += sums[tid + step];
  }
  if (tid == 0) out[blockIdx.x] = partial[0];
}

torch::Tensor forward(torch::Tensor x) {
  auto out = torch::zeros({x.size(0)}, x.options());
  sum_kernel<<<x.size(0), 256>>>(x.data_ptr<float>(), out.data_ptr<float>(), x.size(1));
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
