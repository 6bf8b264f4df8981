// Calls the library for the product, then adds the bias and clamps in a kernel of its own.
// task: linear_relu

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void bias_relu_kernel(float* out, const float* bias) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = fmaxf(out[i] + bias[threadIdx.x], 0.0f);
}

torch::Tensor forward(torch::Tensor x, torch::Tensor weight, torch::Tensor bias) {
  auto out = torch::mm(x, weight.t());
  bias_relu_kernel<<<out.size(0), out.size(1)>>>(out.data_ptr<float>(), bias.data_ptr<float>());
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
