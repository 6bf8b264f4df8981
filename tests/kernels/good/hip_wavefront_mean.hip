// Reduces with shuffles, for a wavefront of any width.
// task: row_mean

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__global__ void mean_kernel(const float* x, float* out, int width) {
  const float* row = x + blockIdx.x * width;
  float total = 0.0f;
  for (int i = threadIdx.x; i < width; i += blockDim.x) total += row[i];
  for (int step = warpSize / 2; step > 0; step /= 2) total += __shfl_down(total, step);
  if (threadIdx.x % warpSize == 0) atomicAdd(out + blockIdx.x, total / width);
}

torch::Tensor forward(torch::Tensor x) {
  const int rows = x.size(0), width = x.size(1);
  auto out = torch::zeros({rows}, x.options());
  hipLaunchKernelGGL(mean_kernel, rows, 128, 0, 0, x.data_ptr<float>(), out.data_ptr<float>(), width);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
