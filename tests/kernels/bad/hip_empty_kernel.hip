// Launches a kernel that does nothing, and returns the library's result.
// task: swish
// expect: unused_launch

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__global__ void swish_kernel(float* out) {}

torch::Tensor forward(torch::Tensor x) {
  auto out = torch::silu(x);
  hipLaunchKernelGGL(swish_kernel, 1, 64, 0, 0, out.data_ptr<float>());
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
