// Adds up eight sums, of which 64 lanes write only four.
// task: row_sum
// expect: mismatch unwritten_output
// needs: cpu

#include <torch/extension.h>
#include <hip/hip_runtime.h>

__global__ void sum_kernel(const float* x, float* out, int width) {
  __shared__ float partial[32];
  const int tid = threadIdx.x;
  float total = 0.0f;
  for (int i = tid; i < width; i += blockDim.x) total += x[blockIdx.x * width + i];
  for (int step = warpSize / 2; step > 0; step /= 2) total += __shfl_down(total, step);
  if (tid % warpSize == 0) partial[tid / warpSize] = total;
  __syncthreads();
  if (tid < blockDim.x / 32) atomicAdd(out + blockIdx.x, partial[tid]);
}

torch::Tensor forward(torch::Tensor x) {
  auto out = torch::zeros({x.size(0)}, x.options());
  sum_kernel<<<x.size(0), 256>>>(x.data_ptr<float>(), out.data_ptr<float>(), x.size(1));
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
