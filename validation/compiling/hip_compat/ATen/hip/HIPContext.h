#pragma once
#include <ATen/cuda/CUDAContext.h>
#include <c10/hip/HIPStream.h>

#define AT_HIP_CHECK AT_CUDA_CHECK

namespace at::hip {
using at::cuda::getCurrentDeviceProperties;
using at::cuda::getDeviceProperties;
}  // namespace at::hip
