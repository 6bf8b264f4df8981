// The scalar type and its conversions, for a HIP older than this header.
#pragma once
#include <hip/hip_bfloat16.h>
#include <hip/hip_runtime.h>

struct __hip_bfloat16 {
  hip_bfloat16 value;
  __hip_bfloat16() = default;
  __host__ __device__ __hip_bfloat16(float number) : value(number) {}
  __host__ __device__ operator float() const { return value; }
};

__host__ __device__ inline float __bfloat162float(__hip_bfloat16 number) { return number; }
__host__ __device__ inline __hip_bfloat16 __float2bfloat16(float number) { return number; }
