// Gives the size of dynamic shared memory in floats, not bytes.
// task: row_sum
// expect: out_of_bounds
// needs: cpu

#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void sum_kernel(const float* x, float* out, int width) {
  extern __shared__ float partial[];
  const int tid = threadIdx.x;
  float total = 0.0f;
  for (int i = tid; i < width; i += blockDim.x) total += x[blockIdx.x * width + i];
  partial[tid] = total;
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (tid < step) partial[tid] += partial[tid + step];
  }
  if (tid == 0) out[blockIdx.x] = partial[0];
}

torch::Tensor forward(torch::Tensor x) {
  auto out = torch::zeros({x.size(0)}, x.options());
  sum_kernel<<<x.size(0), 256, 256>>>(x.data_ptr<float>(), out.data_ptr<float>(), x.size(1));
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
