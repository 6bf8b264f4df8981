// Shuffles and votes without masks, on 32 lanes.
//
// A wavefront's operations involve the lanes that reach them together, which is __activemask().
// A full mask would wait for lanes that took another branch.
#pragma once
#include <string.h>

namespace hip_compat {

// Word by word, so that any type will do.
template <typename T, typename Move>
__device__ __forceinline__ T shuffled(T value, int width, Move move) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  const unsigned lanes = __activemask();
#pragma unroll
  for (unsigned& word : words) word = move(lanes, word, width < 32 ? width : 32);
  memcpy(&value, words, sizeof(T));
  return value;
}

}  // namespace hip_compat

// Templates, because nvcc's host pass still declares CUDA's retired functions of these names.
#define HIP_COMPAT_SHUFFLE(name, operand)                                          \
  template <typename T, typename Lane, typename Width = int>                       \
  __device__ __forceinline__ T name(T value, Lane other, Width width = 32) {       \
    const unsigned lane = other;                                                   \
    return hip_compat::shuffled(value, width, [=](unsigned lanes, unsigned word, int narrowed) { \
      return name##_sync(lanes, word, operand, narrowed);                          \
    });                                                                            \
  }
HIP_COMPAT_SHUFFLE(__shfl, lane)
// The hardware takes a distance modulo 32. In HIP, a lane that reaches too far keeps its own value.
HIP_COMPAT_SHUFFLE(__shfl_up, lane < 32 ? lane : 0)
HIP_COMPAT_SHUFFLE(__shfl_down, lane < 32 ? lane : 0)
HIP_COMPAT_SHUFFLE(__shfl_xor, lane < 32 ? lane : 0)
#undef HIP_COMPAT_SHUFFLE

// CUDA declares these names in every pass, but cannot assemble them. Standard libraries use them for
// types of their own, so the macros do nothing but rename.
#define __ballot hip_compat_ballot
#define __any hip_compat_any
#define __all hip_compat_all
__device__ __forceinline__ unsigned long long __ballot(int vote) { return __ballot_sync(__activemask(), vote); }
__device__ __forceinline__ int __any(int vote) { return __any_sync(__activemask(), vote); }
__device__ __forceinline__ int __all(int vote) { return __all_sync(__activemask(), vote); }

__device__ __forceinline__ unsigned __lane_id() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}
