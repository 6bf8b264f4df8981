// Shuffles and votes without masks, on 32 lanes.
//
// A wavefront's operations involve the lanes that reach them together, which is __activemask().
// A full mask would wait for lanes that took another branch.
#pragma once
// These two declare overloads of the names that become macros below.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <string.h>

namespace hip_compat {

__device__ __forceinline__ int narrowed(int width) { return width < 32 ? width : 32; }

// Word by word, so that any type will do.
template <typename T, typename Move>
__device__ __forceinline__ T moved(T value, Move move) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  const unsigned lanes = __activemask();
#pragma unroll
  for (unsigned& word : words) word = move(lanes, word);
  memcpy(&value, words, sizeof(T));
  return value;
}

template <typename T>
__device__ __forceinline__ T shuffle(T value, int lane, int width = 32) {
  return moved(value, [=](unsigned lanes, unsigned word) { return __shfl_sync(lanes, word, lane, narrowed(width)); });
}

// The hardware takes a distance modulo 32. In HIP, a lane that reaches too far keeps its own value.
#define HIP_COMPAT_RELATIVE_SHUFFLE(direction)                                                 \
  template <typename T>                                                                        \
  __device__ __forceinline__ T shuffle_##direction(T value, unsigned distance, int width = 32) { \
    return moved(value, [=](unsigned lanes, unsigned word) {                                   \
      return __shfl_##direction##_sync(lanes, word, distance < 32 ? distance : 0, narrowed(width)); \
    });                                                                                        \
  }
HIP_COMPAT_RELATIVE_SHUFFLE(up)
HIP_COMPAT_RELATIVE_SHUFFLE(down)
HIP_COMPAT_RELATIVE_SHUFFLE(xor)
#undef HIP_COMPAT_RELATIVE_SHUFFLE

__device__ __forceinline__ unsigned lane() {
  unsigned index;
  asm("mov.u32 %0, %%laneid;" : "=r"(index));
  return index;
}

}  // namespace hip_compat

#define __shfl hip_compat::shuffle
#define __shfl_up hip_compat::shuffle_up
#define __shfl_down hip_compat::shuffle_down
#define __shfl_xor hip_compat::shuffle_xor
#define __ballot(...) static_cast<unsigned long long>(__ballot_sync(__activemask(), (__VA_ARGS__)))
#define __any(...) __any_sync(__activemask(), (__VA_ARGS__))
#define __all(...) __all_sync(__activemask(), (__VA_ARGS__))
#define __lane_id() hip_compat::lane()
