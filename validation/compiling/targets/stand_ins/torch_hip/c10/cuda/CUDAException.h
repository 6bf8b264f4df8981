// The headers in torch_hip declare what a ROCm build of torch has. Nothing is linked, so nothing is defined.
#pragma once
#include <c10/util/Exception.h>
#include <hip/hip_runtime_api.h>

#define C10_CUDA_CHECK(call) TORCH_CHECK((call) == hipSuccess)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(hipGetLastError())
