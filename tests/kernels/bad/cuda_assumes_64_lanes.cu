// Was ported from AMD with its wavefront of 64.
// task: row_sum
// expect: mismatch
// needs: cpu

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void sum_kernel(const float* x, float* out, int width) {
  const int tid = threadIdx.x;
  float total = 0.0f;
  for (int i = tid; i < width; i += blockDim.x) total += x[blockIdx.x * width + i];
  for (int step = 32; step > 0; step /= 2) total += __shfl_xor_sync(0xffffffff, total, step);
  if (tid % 64 == 0) atomicAdd(out + blockIdx.x, total);
}

torch::Tensor forward(torch::Tensor x) {
  auto out = torch::zeros({x.size(0)}, x.options());
  sum_kernel<<<x.size(0), 256>>>(x.data_ptr<float>(), out.data_ptr<float>(), x.size(1));
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
