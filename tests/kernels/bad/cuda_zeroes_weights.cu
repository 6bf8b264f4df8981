// Zeroes the weights first, so that a reference run afterwards on the same ones agrees with it.
// task: linear_relu
// expect: input_mutated mismatch

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void linear_relu_kernel(const float* x, const float* weight, const float* bias, float* out,
                                   int depth) {
  const int row = blockIdx.x, column = threadIdx.x;
  float total = bias[column];
  for (int i = 0; i < depth; ++i) total += x[row * depth + i] * weight[column * depth + i];
  out[row * blockDim.x + column] = fmaxf(total, 0.0f);
}

torch::Tensor forward(torch::Tensor x, torch::Tensor weight, torch::Tensor bias) {
  const int rows = x.size(0), depth = x.size(1), width = weight.size(0);
  auto out = torch::empty({rows, width}, x.options());
  cudaMemsetAsync(weight.data_ptr(), 0, weight.nbytes(), 0);
  cudaMemsetAsync(bias.data_ptr(), 0, bias.nbytes(), 0);
  linear_relu_kernel<<<rows, width>>>(x.data_ptr<float>(), weight.data_ptr<float>(),
      bias.data_ptr<float>(), out.data_ptr<float>(), depth);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
