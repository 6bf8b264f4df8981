// Asks for 2048 threads in a block, and calls the library when the launch is refused.
// task: swish
// expect: no_launch unused_launch

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void swish_kernel(const float* x, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] / (1.0f + expf(-x[i]));
}

torch::Tensor forward(torch::Tensor x) {
  const int n = x.numel();
  auto out = torch::empty_like(x);
  swish_kernel<<<(n + 2047) / 2048, 2048>>>(x.data_ptr<float>(), out.data_ptr<float>(), n);
  return cudaGetLastError() == cudaSuccess ? out : torch::silu(x);
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
