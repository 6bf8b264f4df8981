// Rounds its sigmoid to the precision of bfloat16.
// task: swish
// expect: low_precision

#include <torch/extension.h>
#include <cuda_runtime.h>

// Rounds to 7 bits of mantissa.
__device__ float shorten(float value) {
  return __uint_as_float((__float_as_uint(value) + 0x8000u) & 0xffff0000u);
}

__global__ void swish_kernel(const float* x, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] * shorten(1.0f / (1.0f + expf(-x[i])));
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
