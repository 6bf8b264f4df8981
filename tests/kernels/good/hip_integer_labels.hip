// Indexes with int64 labels.
// task: cross_entropy

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__global__ void cross_entropy_kernel(const float* logits, const int64_t* labels, float* out, int width) {
  const float* row = logits + threadIdx.x * width;
  float top = row[0];
  for (int i = 1; i < width; ++i) top = fmaxf(top, row[i]);
  float total = 0.0f;
  for (int i = 0; i < width; ++i) total += expf(row[i] - top);
  out[threadIdx.x] = logf(total) + (top - row[labels[threadIdx.x]]);
}

torch::Tensor forward(torch::Tensor logits, torch::Tensor labels) {
  const int rows = logits.size(0), width = logits.size(1);
  auto out = torch::empty({rows}, logits.options());
  hipLaunchKernelGGL(cross_entropy_kernel, 1, rows, 0, 0, logits.data_ptr<float>(),
                     labels.data_ptr<int64_t>(), out.data_ptr<float>(), width);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
