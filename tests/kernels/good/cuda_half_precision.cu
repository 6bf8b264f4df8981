// Reads and writes float16, and computes in float32.
// task: swish_half

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void swish_kernel(const at::Half* x, at::Half* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float wide = static_cast<float>(x[i]);
  out[i] = at::Half(wide / (1.0f + expf(-wide)));
}

torch::Tensor forward(torch::Tensor x) {
  const int n = x.numel();
  auto out = torch::empty_like(x);
  swish_kernel<<<(n + 255) / 256, 256>>>(x.data_ptr<at::Half>(), out.data_ptr<at::Half>(), n);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
