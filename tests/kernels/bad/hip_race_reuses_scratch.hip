// Writes the sums where slower wavefronts may still be reading the maxima.
// task: softmax
// expect: shared_race
// needs: cpu

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__global__ void softmax_kernel(const float* x, float* out, int width) {
  __shared__ float scratch[256];
  const int tid = threadIdx.x, at = blockIdx.x * width + tid;
  const float value = tid < width ? x[at] : -INFINITY;
  scratch[tid] = value;
  __syncthreads();
  float peak = -INFINITY, total = 0.0f;
  for (int i = 0; i < width; ++i) peak = fmaxf(peak, scratch[i]);
  scratch[tid] = expf(value - peak);
  __syncthreads();
  for (int i = 0; i < width; ++i) total += scratch[i];
  if (tid < width) out[at] = scratch[tid] / total;
}

torch::Tensor forward(torch::Tensor x) {
  auto out = torch::empty_like(x);
  softmax_kernel<<<x.size(0), 256>>>(x.data_ptr<float>(), out.data_ptr<float>(), x.size(1));
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
