// Keeps only the lower half of each ballot.
// task: row_positives
// expect: mismatch
// needs: cpu

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__global__ void count_kernel(const float* x, float* out, int width) {
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    const unsigned votes = __ballot(x[blockIdx.x * width + i] > 0.0f);
    if (threadIdx.x % warpSize == 0) atomicAdd(out + blockIdx.x, float(__popc(votes)));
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
