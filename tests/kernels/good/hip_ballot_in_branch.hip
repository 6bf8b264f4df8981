// Only the lanes that hold a positive number take part in the ballot.
// task: row_positives
// needs: cpu

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__global__ void count_kernel(const float* x, float* out, int width) {
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    if (x[blockIdx.x * width + i] > 0.0f) {
      const unsigned long long present = __ballot(1);
      if (__lane_id() == __ffsll(present) - 1) atomicAdd(out + blockIdx.x, float(__popcll(present)));
    }
  }
}

torch::Tensor forward(torch::Tensor x) {
  auto out = torch::zeros({x.size(0)}, x.options());
  count_kernel<<<x.size(0), 128>>>(x.data_ptr<float>(), out.data_ptr<float>(), x.size(1));
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
