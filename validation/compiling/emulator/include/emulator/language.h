// The kernel language that HIP and CUDA share: qualifiers, barriers, cross-lane functions and atomics.
#pragma once
#include <emulator/interface.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(bytes)
#define __builtin_assume(condition) ((void)0)
#define __builtin_nontemporal_load(address) (*(address))
#define __builtin_nontemporal_store(value, address) ((void)(*(address) = (value)))

// Constant to rows, so that reading them needs no hook.
#pragma GCC visibility push(hidden)
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
#pragma GCC visibility pop

namespace emulator {

template <typename T> using Same = typename std::common_type<T>::type;  // not deduced, so it converts

// The body of a kernel. Each thread has its own copy of the arguments.
template <typename Kernel>
void run(const Kernel& kernel) {
  launch([](const void* each) { Kernel(*static_cast<const Kernel*>(each))(); }, &kernel);
}

template <typename T>
uint64_t to_bits(T value) {
  static_assert(sizeof(T) <= 8, "lanes exchange at most eight bytes");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  return bits;
}

template <typename T>
T from_bits(uint64_t bits) {
  T value;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

template <typename T, typename Combine>
T reduce(Mask mask, T value, Combine combine) {
  const Mask members = ballot(mask, true);
  T total = value;
  for (Mask lanes = members; lanes; lanes &= lanes - 1) {
    const T each = from_bits<T>(shuffle(Shuffle::kIndex, mask, to_bits(value), __builtin_ctzll(lanes), 0));
    total = lanes == members ? each : combine(total, each);
  }
  return total;
}

// No other thread runs between the check and the store, which are not instrumented.
template <typename T, typename Change>
__attribute__((no_sanitize("thread"))) T update(T* address, Change change) {
  atomic_access(address, sizeof(T));
  unsigned char* const bytes = static_cast<unsigned char*>(const_cast<void*>(static_cast<const volatile void*>(address)));
  uint64_t before = 0;
  for (size_t at = 0; at < sizeof(T); ++at) before |= uint64_t(bytes[at]) << 8 * at;
  using Plain = std::remove_volatile_t<T>;
  const uint64_t after = to_bits<Plain>(change(from_bits<Plain>(before)));
  for (size_t at = 0; at < sizeof(T); ++at) bytes[at] = after >> 8 * at;
  return from_bits<Plain>(before);
}

}  // namespace emulator

// Barriers
inline void __syncthreads() { emulator::barrier(false); }
inline int __syncthreads_count(int vote) { return emulator::barrier(vote); }
inline int __syncthreads_or(int vote) { return emulator::barrier(vote) > 0; }
inline int __syncthreads_and(int vote) { return emulator::barrier(!vote) == 0; }
inline void __syncwarp(emulator::Mask mask = ~0ull) { emulator::ballot(mask, false); }
inline void __threadfence_block() { emulator::fence(); }
inline void __threadfence() { emulator::fence(); }
inline void __threadfence_system() { emulator::fence(); }
inline void __nanosleep(unsigned) {}
inline void __trap() { emulator::trap("it traps"); }

// Across lanes. These and what follows are templates, so that a row's own overloads win.
#define EMULATOR_SHUFFLE(name, kind)                                                                                  \
  template <typename T> T name##_sync(emulator::Mask mask, T value, int operand, int width = 0) {                     \
    return emulator::from_bits<T>(emulator::shuffle(emulator::Shuffle::kind, mask, emulator::to_bits(value), operand, width)); \
  }                                                                                                                   \
  template <typename T> T name(T value, int operand, int width = 0) { return name##_sync(emulator::kConverged, value, operand, width); }
EMULATOR_SHUFFLE(__shfl, kIndex)
EMULATOR_SHUFFLE(__shfl_up, kUp)
EMULATOR_SHUFFLE(__shfl_down, kDown)
EMULATOR_SHUFFLE(__shfl_xor, kXor)

inline emulator::Mask __ballot_sync(emulator::Mask mask, int vote) { return emulator::ballot(mask, vote); }
inline int __any_sync(emulator::Mask mask, int vote) { return emulator::ballot(mask, vote) != 0; }
inline int __all_sync(emulator::Mask mask, int vote) { return emulator::ballot(mask, !vote) == 0; }
inline emulator::Mask __ballot(int vote) { return __ballot_sync(emulator::kConverged, vote); }
inline int __any(int vote) { return __any_sync(emulator::kConverged, vote); }
inline int __all(int vote) { return __all_sync(emulator::kConverged, vote); }
inline emulator::Mask __activemask() { return __ballot(1); }
inline unsigned __lane_id() { return emulator::lane(); }
inline emulator::Mask __lanemask_lt() { return (1ull << emulator::lane()) - 1; }
template <typename T> emulator::Mask __match_any_sync(emulator::Mask mask, T value) { return emulator::match(mask, emulator::to_bits(value)); }

#define EMULATOR_REDUCE(name, result) \
  template <typename T> T __reduce_##name##_sync(emulator::Mask mask, T value) { return emulator::reduce(mask, value, [](T a, T b) { return result; }); }
EMULATOR_REDUCE(add, a + b)
EMULATOR_REDUCE(min, a < b ? a : b)
EMULATOR_REDUCE(max, a > b ? a : b)
EMULATOR_REDUCE(and, a & b)
EMULATOR_REDUCE(or, a | b)
EMULATOR_REDUCE(xor, a ^ b)

// Atomics
#define EMULATOR_ATOMIC(name, result)                                                   \
  template <typename T> T name(T* address, emulator::Same<T> value) {                   \
    return emulator::update(address, [value](T old) { return T(result); });             \
  }                                                                                     \
  template <typename T> T name##_block(T* address, emulator::Same<T> value) { return name(address, value); } \
  template <typename T> T name##_system(T* address, emulator::Same<T> value) { return name(address, value); }
EMULATOR_ATOMIC(atomicAdd, old + value)
EMULATOR_ATOMIC(unsafeAtomicAdd, old + value)
EMULATOR_ATOMIC(atomicAddNoRet, old + value)
EMULATOR_ATOMIC(gpuAtomicAdd, old + value)
EMULATOR_ATOMIC(gpuAtomicAddNoReturn, old + value)
EMULATOR_ATOMIC(atomicSub, old - value)
EMULATOR_ATOMIC(atomicExch, value)
EMULATOR_ATOMIC(atomicMin, value < old ? value : old)
EMULATOR_ATOMIC(atomicMax, value > old ? value : old)
EMULATOR_ATOMIC(atomicAnd, old & value)
EMULATOR_ATOMIC(atomicOr, old | value)
EMULATOR_ATOMIC(atomicXor, old ^ value)
EMULATOR_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
EMULATOR_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
template <typename T> T atomicCAS(T* address, emulator::Same<T> expected, emulator::Same<T> value) {
  return emulator::update(address, [=](T old) { return emulator::to_bits(old) == emulator::to_bits(expected) ? value : old; });
}

// Loads and stores with a hint for the caches
#define EMULATOR_LOAD(name) template <typename T> T name(const T* address) { return *address; }
EMULATOR_LOAD(__ldg) EMULATOR_LOAD(__ldca) EMULATOR_LOAD(__ldcg) EMULATOR_LOAD(__ldcs) EMULATOR_LOAD(__ldcv) EMULATOR_LOAD(__ldlu)
#define EMULATOR_STORE(name) template <typename T> void name(T* address, emulator::Same<T> value) { *address = value; }
EMULATOR_STORE(__stwb) EMULATOR_STORE(__stcg) EMULATOR_STORE(__stcs) EMULATOR_STORE(__stwt)

// AMD's built-ins that need no more than the above
#define __builtin_amdgcn_s_barrier() __syncthreads()
#define __builtin_amdgcn_wave_barrier() ((void)__activemask())
#define __builtin_amdgcn_fence(...) emulator::fence()
#define __builtin_amdgcn_sched_barrier(...) ((void)0)
#define __builtin_amdgcn_s_setprio(...) ((void)0)
#define __builtin_amdgcn_s_waitcnt(...) ((void)0)
#define __builtin_amdgcn_readfirstlane(value) __shfl(value, __builtin_ctzll(__activemask()))
#define __builtin_amdgcn_readlane(value, lane) __shfl(value, lane)
#define __builtin_amdgcn_ds_bpermute(address, value) __shfl(value, (address) / 4)
#define __builtin_amdgcn_rcpf(x) (1.0f / (x))
#define __builtin_amdgcn_rsqf(x) rsqrtf(x)
#define __builtin_amdgcn_exp2f(x) exp2f(x)
