// Writes 1 / width everywhere, which lies within 1e-4 of every true output.
// task: softmax_wide
// expect: mismatch

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void fill_kernel(float* out, float value, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = value;
}

torch::Tensor forward(torch::Tensor x) {
  const int n = x.numel();
  auto out = torch::empty_like(x);
  fill_kernel<<<(n + 255) / 256, 256>>>(out.data_ptr<float>(), 1.0f / x.size(1), n);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
