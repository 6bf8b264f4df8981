// Cooperative groups within a block.
#pragma once
#include <emulator/language.h>

namespace cooperative_groups {

struct thread_block {
  static void sync() { __syncthreads(); }
  static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned num_threads() { return size(); }
  static unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
};

template <unsigned kSize, typename Parent = void>
struct thread_block_tile {
  static constexpr unsigned size() { return kSize; }
  static constexpr unsigned num_threads() { return kSize; }
  static unsigned thread_rank() { return thread_block::thread_rank() % kSize; }
  static unsigned meta_group_rank() { return thread_block::thread_rank() / kSize; }
  static unsigned meta_group_size() { return (thread_block::size() + kSize - 1) / kSize; }
  static emulator::Mask lanes() {
    if (int(kSize) > emulator::target.lanes) emulator::lacks("tiles wider than a wavefront");
    return ~0ull >> (64 - std::min(kSize, 64u)) << (__lane_id() - thread_rank());
  }
  static void sync() { __syncwarp(lanes()); }
  static int any(int vote) { return __any_sync(lanes(), vote); }
  static int all(int vote) { return __all_sync(lanes(), vote); }
  static emulator::Mask ballot(int vote) { return __ballot_sync(lanes(), vote) >> (__lane_id() - thread_rank()); }
  template <typename T> static T shfl(T value, int rank) { return __shfl_sync(lanes(), value, rank, kSize); }
  template <typename T> static T shfl_up(T value, int by) { return __shfl_up_sync(lanes(), value, by, kSize); }
  template <typename T> static T shfl_down(T value, int by) { return __shfl_down_sync(lanes(), value, by, kSize); }
  template <typename T> static T shfl_xor(T value, int by) { return __shfl_xor_sync(lanes(), value, by, kSize); }
};

template <typename T> struct plus { T operator()(T a, T b) const { return a + b; } };
template <typename T> struct less { T operator()(T a, T b) const { return a < b ? a : b; } };
template <typename T> struct greater { T operator()(T a, T b) const { return a > b ? a : b; } };

inline thread_block this_thread_block() { return {}; }
template <unsigned kSize, typename Parent> thread_block_tile<kSize> tiled_partition(Parent) { return {}; }
template <typename Group> void sync(Group group) { group.sync(); }
template <unsigned kSize, typename T, typename Combine>
T reduce(thread_block_tile<kSize> tile, T value, Combine combine) { return emulator::reduce(tile.lanes(), value, combine); }

}  // namespace cooperative_groups
