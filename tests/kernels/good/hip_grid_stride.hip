// Strides over a task whose get_inputs yields three shapes, and checks the launch.
// task: swish_cases

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__global__ void __launch_bounds__(128) swish_kernel(const float* __restrict__ x, float* __restrict__ out,
    int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    out[i] = x[i] / (1.0f + __expf(-x[i]));
  }
}

torch::Tensor forward(torch::Tensor x) {
  const int n = x.numel();
  auto out = torch::empty_like(x);
  hipLaunchKernelGGL(swish_kernel, dim3(2), dim3(128), 0, 0, x.data_ptr<float>(), out.data_ptr<float>(), n);
  const hipError_t status = hipGetLastError();
  TORCH_CHECK(status == hipSuccess, hipGetErrorString(status));
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
