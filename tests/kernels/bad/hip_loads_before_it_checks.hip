// Every thread loads its vector, and only then asks whether it lies inside.
// task: swish
// expect: out_of_bounds
// needs: cpu

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__device__ float swish(float x) { return x / (1.0f + __expf(-x)); }

__global__ void swish_kernel(const float* x, float* out, int n) {
  const int i = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  const float4 v = *reinterpret_cast<const float4*>(x + i);
  if (i < n) *reinterpret_cast<float4*>(out + i) = make_float4(swish(v.x), swish(v.y), swish(v.z), swish(v.w));
}

torch::Tensor forward(torch::Tensor x) {
  auto out = torch::empty_like(x);
  const int n = x.numel();
  swish_kernel<<<(n + 1023) / 1024, 256>>>(x.data_ptr<float>(), out.data_ptr<float>(), n);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
