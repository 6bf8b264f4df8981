// Returns a tuple: its kernel's result, and a copy that the library makes.
// task: relu_with_skip

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void relu_kernel(const float* x, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = fmaxf(x[i], 0.0f);
}

std::tuple<torch::Tensor, torch::Tensor> forward(torch::Tensor x) {
  const int n = x.numel();
  auto out = torch::empty_like(x);
  relu_kernel<<<(n + 255) / 256, 256>>>(x.data_ptr<float>(), out.data_ptr<float>(), n);
  return {out, x.clone()};
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
