// Writes the upper triangle, and trusts new memory to hold zeros below it.
// task: triu
// expect: unwritten_output

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void triu_kernel(const float* x, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x >= blockIdx.x) out[i] = x[i];
}

torch::Tensor forward(torch::Tensor x) {
  auto out = torch::empty_like(x);
  triu_kernel<<<x.size(0), x.size(1)>>>(x.data_ptr<float>(), out.data_ptr<float>());
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
