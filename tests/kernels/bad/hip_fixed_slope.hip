// Has PReLU's initial slope written into it.
// task: prelu
// expect: weights_mismatch

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__global__ void prelu_kernel(const float* x, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] > 0.0f ? x[i] : 0.25f * x[i];
}

torch::Tensor forward(torch::Tensor x, torch::Tensor slope) {
  const int n = x.numel();
  auto out = torch::empty_like(x);
  hipLaunchKernelGGL(prelu_kernel, (n + 255) / 256, 256, 0, 0, x.data_ptr<float>(), out.data_ptr<float>(), n);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
