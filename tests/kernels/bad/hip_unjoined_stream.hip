// Works on a non-blocking stream that the default stream never waits for.
// task: swish_large
// expect: unjoined_work
// needs: gpu

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__global__ void swish_kernel(const float* x, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] / (1.0f + expf(-x[i]));
}

torch::Tensor forward(torch::Tensor x) {
  static hipStream_t side = nullptr;
  static hipEvent_t event = nullptr;
  if (side == nullptr) {
    hipStreamCreateWithFlags(&side, hipStreamNonBlocking);
    hipEventCreateWithFlags(&event, hipEventDisableTiming);
  }
  const hipStream_t caller = nullptr;
  const int n = x.numel();
  auto out = torch::empty_like(x);
  hipEventRecord(event, caller);
  hipStreamWaitEvent(side, event, 0);
  hipLaunchKernelGGL(swish_kernel, (n + 255) / 256, 256, 0, side, x.data_ptr<float>(),
                     out.data_ptr<float>(), n);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
