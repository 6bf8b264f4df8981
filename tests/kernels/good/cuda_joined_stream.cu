// Works on a side stream that events order after and before the caller's.
// task: swish_large

#include <torch/extension.h>
#include <cuda_runtime.h>
#include <c10/cuda/CUDAStream.h>

__global__ void swish_kernel(const float* x, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] / (1.0f + expf(-x[i]));
}

torch::Tensor forward(torch::Tensor x) {
  static cudaStream_t side = nullptr;
  static cudaEvent_t event = nullptr;
  if (side == nullptr) {
    cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  }
  const cudaStream_t caller = c10::cuda::getCurrentCUDAStream().stream();
  const int n = x.numel();
  auto out = torch::empty_like(x);
  cudaEventRecord(event, caller);
  cudaStreamWaitEvent(side, event, 0);
  swish_kernel<<<(n + 255) / 256, 256, 0, side>>>(x.data_ptr<float>(), out.data_ptr<float>(), n);
  cudaEventRecord(event, side);
  cudaStreamWaitEvent(caller, event, 0);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
