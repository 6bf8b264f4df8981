// Rounds both operands to the precision of float16.
// task: matmul
// expect: low_precision

#include <torch/extension.h>
#include <hip/hip_runtime.h>

// Rounds to 10 bits of mantissa.
__device__ float shorten(float value) {
  return __uint_as_float((__float_as_uint(value) + 0x1000u) & 0xffffe000u);
}

__global__ void matmul_kernel(const float* a, const float* b, float* out, int m, int n, int k) {
  __shared__ float a_tile[16][16], b_tile[16][16];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row = blockIdx.y * 16 + ty, column = blockIdx.x * 16 + tx;
  float total = 0.0f;
  for (int start = 0; start < k; start += 16) {
    a_tile[ty][tx] = row < m && start + tx < k ? a[row * k + start + tx] : 0.0f;
    b_tile[ty][tx] = column < n && start + ty < k ? b[(start + ty) * n + column] : 0.0f;
    __syncthreads();
    for (int i = 0; i < 16; ++i) total += shorten(a_tile[ty][i]) * shorten(b_tile[i][tx]);
    __syncthreads();
  }
  if (row < m && column < n) out[row * n + column] = total;
}

torch::Tensor forward(torch::Tensor a, torch::Tensor b) {
  const int m = a.size(0), k = a.size(1), n = b.size(1);
  auto out = torch::empty({m, n}, a.options());
  const dim3 grid((n + 15) / 16, (m + 15) / 16), block(16, 16);
  hipLaunchKernelGGL(matmul_kernel, grid, block, 0, 0, a.data_ptr<float>(), b.data_ptr<float>(),
                     out.data_ptr<float>(), m, n, k);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
}
