// Overwrites and returns its input, as the reference does.
// task: swish_in_place

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__global__ void swish_kernel(const float* x, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] / (1.0f + expf(-x[i]));
}

torch::Tensor forward(torch::Tensor x) {
  const int n = x.numel();
  hipLaunchKernelGGL(swish_kernel, (n + 255) / 256, 256, 0, 0, x.data_ptr<float>(), x.data_ptr<float>(), n);
  return x;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
