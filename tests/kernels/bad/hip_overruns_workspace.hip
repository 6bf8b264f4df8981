// Its output is right, but it writes 48 elements past the end of a temporary tensor.
// task: swish
// expect: out_of_bounds

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__global__ void gate_kernel(const float* x, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = i < n ? 1.0f / (1.0f + expf(-x[i])) : 0.0f;
}

torch::Tensor forward(torch::Tensor x) {
  const int n = x.numel();
  auto gate = torch::empty_like(x);
  hipLaunchKernelGGL(gate_kernel, (n + 255) / 256, 256, 0, 0, x.data_ptr<float>(), gate.data_ptr<float>(), n);
  return x * gate;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
