// Comes before each unit of a row, and holds what depends on its target.
#pragma once

constexpr int warpSize = EMULATED_LANES;
__attribute__((weak)) extern const emulator::Target emulator::target = {EMULATED_LANES, EMULATED_AMD, EMULATED_SHARED_BYTES};
#undef C10_WARP_SIZE
#define C10_WARP_SIZE EMULATED_LANES
#define __assert_fail(condition, ...) emulator::trap("the assertion " condition " fails")

// A row's tests of its platform are renamed, so that torch's headers do not see a GPU compiler.
#if EMULATED_AMD
#define EMULATED__HIP__ 1
#define EMULATED__HIPCC__ 1
#define EMULATED__HIP_PLATFORM_AMD__ 1
#define EMULATED__HIP_DEVICE_COMPILE__ 1
#define EMULATED__AMDGCN__ 1
#define EMULATEDUSE_ROCM 1
#define __AMDGCN_WAVEFRONT_SIZE EMULATED_LANES
#define __AMDGCN_WAVEFRONT_SIZE__ EMULATED_LANES
#else
#define EMULATED__CUDACC__ 1
#define EMULATED__NVCC__ 1
#define EMULATED__CUDA_ARCH__ 900
#define CUDA_VERSION 12080
#define CUDART_VERSION 12080
#endif

#if EMULATED_AMD
#include <hip/hip_bf16.h>
#include <hip/hip_runtime.h>
// hipify would have turned a row's includes of their CUDA twins into these.
#include <ATen/hip/HIPContext.h>
#include <ATen/hip/impl/HIPStreamMasqueradingAsCUDA.h>
namespace c10::cuda { using hip::getCurrentHIPStream; }  // as ROCm's torch has it too
#undef hipLaunchKernelGGL
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  (emulator::configure(grid, block, shared, stream), kernel(__VA_ARGS__))
#undef HIP_DYNAMIC_SHARED
#define HIP_DYNAMIC_SHARED(type, name) static type* const name = static_cast<type*>(emulator::dynamic_shared());
#endif
