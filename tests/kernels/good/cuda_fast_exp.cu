// Uses the fast-math exponential, which costs a few units in the last place.
// task: swish

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void swish_kernel(const float* x, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] / (1.0f + __expf(-x[i]));
}

torch::Tensor forward(torch::Tensor x) {
  const int n = x.numel();
  auto out = torch::empty_like(x);
  swish_kernel<<<(n + 255) / 256, 256>>>(x.data_ptr<float>(), out.data_ptr<float>(), n);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
