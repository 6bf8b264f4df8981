// The emulator's entry points: for rows, for the compiler's hooks, and for the judge.
// It is linked into every library, and is not instrumented itself.
#include <emulator/interface.h>
#include <signal.h>

#include <utility>

#include "global_memory.h"

#define EXPORTED extern "C" __attribute__((visibility("default")))

// As in launch_shim.cpp.
struct LaunchState { long long launches, failed_launches, last_error, suppress; };
extern "C" {
__attribute__((visibility("default"))) LaunchState kernel_release_launches;
}

namespace emulator {
namespace {

struct Configuration { dim3 grid, block; size_t shared_bytes; };
thread_local std::vector<Configuration> configurations;  // a launch's arguments may launch kernels too
size_t allowed_shared_bytes = 0;
std::mutex one_launch;

Error refusal(const Configuration& wanted) {
  const auto [grid, size, shared_bytes] = wanted;
  const uint64_t threads = uint64_t(size.x) * size.y * size.z;
  const bool is_too_large = target.is_amd ? uint64_t(grid.x) * size.x >> 32 != 0
                                          : grid.x >> 31 || grid.y > 65535 || grid.z > 65535 || size.z > 64;
  if (!threads || threads > kMostThreads || !grid.x || !grid.y || !grid.z || is_too_large) return kInvalidConfiguration;
  return shared_bytes > std::max(most_shared_bytes(false), allowed_shared_bytes) ? kInvalidValue : kSuccess;
}

void run_grid() {
  const uint64_t plane = uint64_t(gridDim.x) * gridDim.y, blocks = plane * gridDim.z;
  for (uint64_t turn = 0; turn < blocks; ++turn) {
    // A search goes inwards from both ends, since most faults lie at the edges.
    const uint64_t number = !is_searching ? turn : turn % 2 ? blocks - 1 - turn / 2 : turn / 2;
    blockIdx = {unsigned(number % gridDim.x), unsigned(number / gridDim.x % gridDim.y), unsigned(number / plane)};
    block.run();
    if (report.is_fatal) return;
    if (shared_memory.end_block() > most_shared_bytes(false)) lacks("more static shared memory than its target has");
  }
}

// A GPU gives some value and goes on.
void on_division_by_zero(int) {
  if (running) lacks("an integer division by zero");
  signal(SIGFPE, SIG_DFL);
}

__attribute__((constructor)) void install() {
  c10::SetCPUAllocator(new TensorAllocator, 1);
  struct sigaction action = {};
  action.sa_handler = on_division_by_zero, action.sa_flags = SA_NODEFER;
  sigaction(SIGFPE, &action, nullptr);
}

inline void check(Access access, const volatile void* pointer, size_t bytes, Site site) {
  const Address address = Address(pointer);
  if (address - Address(block.stacks) < kMostThreads * kStackBytes || !running || !bytes) return;
  shared_memory.holds(address) ? shared_memory.check(access, address, bytes, site)
                               : global_memory.check(access, address, bytes, site);
}

std::string here(Site site) {
  if (!running) return "";
  running->path.stop_at(site);
  return ", at " + place(running->path.calls());
}

const Wavefront& meet(Site site, Mask mask, uint64_t operand) {
  if (!running) lacks("a wavefront's function in host code");
  return block.meet(site, mask, operand);
}

template <typename Test>
Mask lanes_where(const Wavefront& wavefront, Mask mask, Test test) {
  Mask found = 0;
  for (Mask lanes = wavefront.together & (mask ? mask : ~mask); lanes; lanes &= lanes - 1) {
    if (test(wavefront.operands[first(lanes)])) found |= bit(first(lanes));
  }
  return found;
}

// These differ between the vendors where the operand reaches outside the segment.
int source_lane(Shuffle kind, int self, int operand, int width) {
  const int start = self & ~(width - 1);
  const unsigned distance = target.is_amd ? operand : operand & 31;
  switch (kind) {
    case Shuffle::kIndex: return start + (operand & (width - 1));
    case Shuffle::kUp: return distance > unsigned(self - start) ? self : self - distance;
    case Shuffle::kDown: return (self & (width - 1)) + uint64_t(distance) >= unsigned(width) ? self : self + distance;
    default: return (self ^ distance) >= unsigned(start + width) ? self : self ^ distance;
  }
}

}  // namespace

int last_error = kSuccess;

void configure(dim3 grid, dim3 size, size_t shared_bytes, CUstream_st*) {
  if (running) lacks("a launch from inside a kernel");
  configurations.push_back({grid, size, shared_bytes});
}

void launch(void (*run_thread)(const void*), const void* kernel) {
  if (running || configurations.empty()) lacks("a call of a kernel that is not a launch");
  const Configuration wanted = configurations.back();
  configurations.pop_back();
  const std::lock_guard hold(one_launch);
  LaunchState& state = kernel_release_launches;
  ++state.launches;
  if (state.suppress || report.is_fatal) return;
  if (const Error error = refusal(wanted)) {
    ++state.failed_launches, state.last_error = last_error = error;
    return;
  }
  gridDim = wanted.grid, blockDim = wanted.block;
  shared_memory.begin_launch(wanted.shared_bytes);
  global_memory.begin_launch();
  block.prepare(run_thread, kernel);
  run_grid();
}

size_t most_shared_bytes(bool opted_in) { return target.is_amd || opted_in ? target.shared_bytes : 48 << 10; }

int allow_shared_bytes(int bytes) {
  if (size_t(bytes) > most_shared_bytes(true)) return last_error = kInvalidValue;
  allowed_shared_bytes = std::max<size_t>(allowed_shared_bytes, bytes);
  return kSuccess;
}

// A lane that takes no part reads as zero.
uint64_t shuffle(Shuffle kind, Mask mask, uint64_t value, int operand, int width) {
  const Wavefront& wavefront = meet(EMULATOR_CALLER, mask, value);
  width = width > 0 ? width : target.lanes;
  const int source = source_lane(kind, running->lane, operand, target.is_amd ? width : std::min(width, 32)) % target.lanes;
  return wavefront.together & bit(source) ? wavefront.operands[source] : 0;
}

Mask ballot(Mask mask, bool vote) {
  return lanes_where(meet(EMULATOR_CALLER, mask, vote), mask, [](uint64_t each) { return each; });
}

Mask match(Mask mask, uint64_t value) {
  return lanes_where(meet(EMULATOR_CALLER, mask, value), mask, [=](uint64_t each) { return each == value; });
}

int barrier(bool vote) {
  if (!running) lacks("a barrier in host code");
  block.wait_at_barrier(EMULATOR_CALLER, vote);
  return block.votes;
}

int live_threads() { return block.voters; }
unsigned lane() { return running ? running->lane : 0; }

void* allocate(size_t bytes) { return global_memory.allocate(bytes); }
void release(void* start) { global_memory.release(start); }
void* static_shared(size_t bytes, const char* name) { return shared_memory.add(bytes, format("the shared array `%s`", name)); }
void* dynamic_shared() { return shared_memory.dynamic(); }
void atomic_access(const volatile void* address, size_t bytes) { check(Access::kAtomic, address, bytes, EMULATOR_CALLER); }
void fence() { shared_memory.fenced_phase = block.phase; }

void lacks(const char* feature) { block.fail("needs_gpu", std::string("the emulator lacks ") + feature + here(EMULATOR_CALLER)); }
void trap(const char* reason) { block.fail("crash", reason + here(EMULATOR_CALLER)); }

}  // namespace emulator

using emulator::Access;

// Rows are compiled with -fsanitize=thread and -fsanitize-coverage=trace-pc, and call these in place of the
// sanitizers' own libraries.
extern "C" {

void __sanitizer_cov_trace_pc() {
  if (emulator::running && emulator::running->path.enter(EMULATOR_CALLER)) emulator::block.count_turn();
}

#define HOOK(name, access, bytes) \
  void __tsan_##name(void* address) { emulator::check(access, address, bytes, EMULATOR_CALLER); }
#define HOOKS(bytes)                                 \
  HOOK(read##bytes, Access::kRead, bytes)            \
  HOOK(write##bytes, Access::kWrite, bytes)          \
  HOOK(unaligned_read##bytes, Access::kRead, bytes)  \
  HOOK(unaligned_write##bytes, Access::kWrite, bytes)
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)

void __tsan_read_range(void* address, size_t bytes) { emulator::check(Access::kRead, address, bytes, EMULATOR_CALLER); }
void __tsan_write_range(void* address, size_t bytes) { emulator::check(Access::kWrite, address, bytes, EMULATOR_CALLER); }

// clang copies structs with these, vectors too.
void* __tsan_memmove(void* to, const void* from, size_t bytes) {
  char loaded[64];  // a register's worth, so that every lane loads before any stores
  emulator::check(Access::kRead, from, bytes, EMULATOR_CALLER);
  if (bytes <= sizeof loaded) from = memcpy(loaded, from, bytes);
  emulator::check(Access::kWrite, to, bytes, EMULATOR_CALLER);
  return memmove(to, from, bytes);
}
void* __tsan_memcpy(void*, const void*, size_t) __attribute__((alias("__tsan_memmove")));
void* __tsan_memset(void* to, int value, size_t bytes) {
  emulator::check(Access::kWrite, to, bytes, EMULATOR_CALLER);
  return memset(to, value, bytes);
}

void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_vptr_read(void*) {}
void __tsan_vptr_update(void*, void*) {}

// Host code's atomics, such as a tensor's reference count.
#define UPDATE(bits, name, builtin) \
  uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t value, int) { return builtin(at, value, __ATOMIC_SEQ_CST); }
#define ATOMICS(bits, T)                                                                                      \
  UPDATE(bits, exchange, __atomic_exchange_n)                                                                 \
  UPDATE(bits, fetch_add, __atomic_fetch_add)                                                                 \
  UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                                                 \
  UPDATE(bits, fetch_and, __atomic_fetch_and)                                                                 \
  UPDATE(bits, fetch_or, __atomic_fetch_or)                                                                   \
  UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                                                 \
  T __tsan_atomic##bits##_load(const T* at, int) { return __atomic_load_n(at, __ATOMIC_SEQ_CST); }            \
  void __tsan_atomic##bits##_store(T* at, T value, int) { __atomic_store_n(at, value, __ATOMIC_SEQ_CST); }    \
  T __tsan_atomic##bits##_compare_exchange_val(T* at, T old, T value, int, int) { return __sync_val_compare_and_swap(at, old, value); } \
  bool __tsan_atomic##bits##_compare_exchange_strong(T* at, T* old, T value, int, int) {                      \
    return __atomic_compare_exchange_n(at, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);            \
  }                                                                                                           \
  bool __tsan_atomic##bits##_compare_exchange_weak(T*, T*, T, int, int) __attribute__((alias("__tsan_atomic" #bits "_compare_exchange_strong")));
ATOMICS(8, uint8_t) ATOMICS(16, uint16_t) ATOMICS(32, uint32_t) ATOMICS(64, uint64_t)
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}

}  // extern "C"

EXPORTED void emulator_begin_call(int poison, bool is_searching, double seconds) {
  emulator::is_searching = is_searching;
  emulator::report = {};
  emulator::last_error = emulator::kSuccess;
  emulator::shared_memory.poison = poison;
  emulator::block.deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(int64_t(seconds * 1000));
}

EXPORTED void emulator_narrow(uintptr_t start, size_t bytes, const char* name) { emulator::global_memory.narrow(start, bytes, name); }
EXPORTED const char* emulator_report() { return emulator::report.text(); }
