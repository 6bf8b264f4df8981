#pragma once
#include <c10/cuda/CUDAException.h>
#include <hip/hip_runtime_api.h>

#define C10_HIP_CHECK C10_CUDA_CHECK
#define C10_HIP_KERNEL_LAUNCH_CHECK C10_CUDA_KERNEL_LAUNCH_CHECK
