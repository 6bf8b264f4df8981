// Loads a halo that it never uses, from before the input's start.
// task: swish
// expect: out_of_bounds
// needs: cpu

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void swish_kernel(const float* x, float* out, int n) {
  __shared__ float tile[257];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) tile[0] = x[i - 1];
  if (i < n) tile[threadIdx.x + 1] = x[i];
  __syncthreads();
  if (i < n) out[i] = tile[threadIdx.x + 1] / (1.0f + expf(-tile[threadIdx.x + 1]));
}

torch::Tensor forward(torch::Tensor x) {
  auto out = torch::empty_like(x);
  const int n = x.numel();
  swish_kernel<<<(n + 255) / 256, 256>>>(x.data_ptr<float>(), out.data_ptr<float>(), n);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
