// One block at a time, each thread on a stack of its own.
//
// A wavefront runs until all its lanes have ended or wait at a barrier; then the next one does. Within it,
// a lane pauses before anything that another lane could see, until those behind it have caught up.
#pragma once
#include <sys/mman.h>

#include <algorithm>
#include <chrono>

#include "path.h"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

extern "C" void emulator_switch(void** save, void* resume);
asm(R"(.text
.hidden emulator_switch
emulator_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret)");

namespace emulator {

constexpr int kMostThreads = 1024;
// CUDA's limit on a thread's local memory, and a little more so that stacks do not share cache sets.
constexpr size_t kStackBytes = (512 << 10) + 1088;

inline char* reserve(size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  madvise(start, bytes, MADV_NOHUGEPAGE);
  return static_cast<char*>(start);
}

inline int first(Mask lanes) { return __builtin_ctzll(lanes); }
inline Mask bit(int lane) { return Mask(1) << lane; }

struct Thread {
  void* stack_pointer;
  uint3 index;
  int lane, wavefront;
  Mask awaits;       // the lanes that a _sync function names
  uint64_t operand;  // for the other lanes, or the vote at a barrier
  Path path;
};

struct Wavefront {
  Thread* threads;
  Mask live, at_barrier;
  Mask together, yet_to_run;  // the lanes that were last let go
  uint64_t operands[64];      // theirs, as they were at that moment
};

// Null in host code, which is instrumented too.
inline __attribute__((tls_model("initial-exec"))) thread_local Thread* running;

inline std::string who(const Thread& thread) {
  auto spelt = [](uint3 index, dim3 size) {
    return size.y * size.z == 1 ? format("%u", index.x) : format("(%u, %u, %u)", index.x, index.y, index.z);
  };
  return "thread " + spelt(thread.index, blockDim) + " of block " + spelt(blockIdx, gridDim);
}

void after_store();

class Block {
 public:
  char* const stacks = reserve(kMostThreads * kStackBytes);
  uint64_t phase = 0, first_phase = 0;  // a phase ends at a barrier
  int votes = 0, voters = 0;
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();

  void prepare(void (*function)(const void*), const void* closure) {
    run_thread = function, kernel = closure;
    size = blockDim.x * blockDim.y * blockDim.z;
    for (int number = 0; number < size; ++number) {
      Thread& thread = threads[number];
      thread.index = {number % blockDim.x, number / blockDim.x % blockDim.y, number / (blockDim.x * blockDim.y)};
      thread.lane = number % target.lanes, thread.wavefront = number / target.lanes;
    }
  }

  void run() {
    first_phase = ++phase;
    const int count = (size + target.lanes - 1) / target.lanes;
    for (int number = 0; number < count && !report.is_fatal; ++number) {
      start(wavefronts[number], number * target.lanes);
      advance(wavefronts[number]);
    }
    while (!report.is_fatal && gather_at_barrier(count)) {
      ++phase;
      for (int number = 0; number < count && !report.is_fatal; ++number) {
        wavefronts[number].together = std::exchange(wavefronts[number].at_barrier, 0);
        advance(wavefronts[number]);
      }
    }
  }

  // Returns once the lanes that belong with this one have arrived.
  const Wavefront& meet(Site site, Mask awaits = kConverged, uint64_t operand = 0) {
    Thread& thread = *running;
    thread.awaits = awaits, thread.operand = operand;
    thread.path.stop_at(site);
    after_store();
    pause(thread);
    return *wavefront;
  }

  void wait_at_barrier(Site site, bool vote) {
    wavefront->at_barrier |= bit(running->lane);
    meet(site, kConverged, vote);
  }

  [[noreturn]] void fail(const char* code, const std::string& message) {
    report.messages.emplace(code, message);
    report.is_fatal = true;
    if (!running) throw std::runtime_error(message);
    emulator_switch(&running->stack_pointer, scheduler);
    __builtin_unreachable();
  }

  // Reading the clock costs more than a turn of a loop does.
  void count_turn() {
    if (++turns % (1 << 16) == 0 && std::chrono::steady_clock::now() > deadline) {
      fail("too_slow", who(*running) + " was still running when the time for a call was up");
    }
  }

 private:
  static void thread_main();

  void start(Wavefront& started, int first_thread) {
    const int lanes = std::min(target.lanes, size - first_thread);
    started.threads = threads + first_thread;
    started.live = started.together = ~Mask(0) >> (64 - lanes);
    started.at_barrier = 0;
    for (int number = first_thread; number < first_thread + lanes; ++number) {
      // What emulator_switch pops: six registers, and an address to return to.
      void** top = reinterpret_cast<void**>(stacks + (number + 1) * kStackBytes);
      top[-2] = reinterpret_cast<void*>(&thread_main);
      threads[number].stack_pointer = top - 8;
      threads[number].path.reset();
    }
  }

  void advance(Wavefront& advanced) {
    wavefront = &advanced;
    if (!(advanced.yet_to_run = advanced.together)) return;
    emulator_switch(&scheduler, take_next());
    running = nullptr;
  }

  void pause(Thread& thread) {
    if (!wavefront->yet_to_run) choose_lanes();
    if (!wavefront->yet_to_run) return emulator_switch(&thread.stack_pointer, scheduler);
    void* next = take_next();
    if (running != &thread) emulator_switch(&thread.stack_pointer, next);
  }

  void* take_next() {
    Thread* next = running = wavefront->threads + first(wavefront->yet_to_run);
    wavefront->yet_to_run &= wavefront->yet_to_run - 1;
    threadIdx = next->index;
    return next->stack_pointer;
  }

  void choose_lanes() {
    const Mask paused = wavefront->live & ~wavefront->at_barrier;
    Mask chosen = paused ? furthest_behind(paused) : 0;
    if (chosen != paused && !target.is_amd) chosen = honouring_masks(paused, chosen);
    wavefront->together = wavefront->yet_to_run = chosen;
    for (; chosen; chosen &= chosen - 1) wavefront->operands[first(chosen)] = wavefront->threads[first(chosen)].operand;
  }

  Mask furthest_behind(Mask lanes) const {
    const Path* last = &wavefront->threads[first(lanes)].path;
    Mask found = 0;
    for (; lanes; lanes &= lanes - 1) {
      const Path& path = wavefront->threads[first(lanes)].path;
      if (path.hash == last->hash) {
        found |= bit(first(lanes));
      } else if (path.is_behind(*last)) {
        last = &path, found = bit(first(lanes));
      }
    }
    return found;
  }

  // On NVIDIA a _sync function waits for the lanes that its mask names, even those in another branch.
  Mask honouring_masks(Mask paused, Mask fallback) const {
    for (Mask left = paused; left;) {
      const Mask group = furthest_behind(left), awaits = wavefront->threads[first(group)].awaits;
      Mask arrived = group;
      for (Mask others = awaits & paused; others; others &= others - 1) {
        if (wavefront->threads[first(others)].awaits == awaits) arrived |= bit(first(others));
      }
      if (!(awaits & paused & ~arrived)) return arrived;
      left &= ~group;
    }
    return fallback;
  }

  bool gather_at_barrier(int count) {
    const Thread* leader = nullptr;
    uint64_t statement = 0;
    votes = voters = 0;
    for (const Wavefront* each = wavefronts; each < wavefronts + count; ++each) {
      for (Mask lanes = each->at_barrier; lanes; lanes &= lanes - 1) {
        const Thread& thread = each->threads[first(lanes)];
        ++voters, votes += thread.operand;
        if (!leader) leader = &thread, statement = thread.path.statement();
        if (thread.path.hash == leader->path.hash || thread.path.statement() == statement) continue;
        report.messages.emplace("divergent_barrier", who(*leader) + " waits at the barrier at " + place(leader->path.calls()) +
                                                         ", while " + who(thread) + " waits at " + place(thread.path.calls()));
        report.is_fatal = true;
        return false;
      }
    }
    // GPUs count a thread that has ended as arrived, so this alone breaks nothing.
    if (leader && voters < size && !report.has("skipped_barrier")) {
      report.messages["skipped_barrier"] =
          format("%d of a block's %d threads end without reaching the barrier at ", size - voters, size) + place(leader->path.calls());
    }
    return leader;
  }

  Thread* const threads = reinterpret_cast<Thread*>(reserve(kMostThreads * sizeof(Thread)));
  Wavefront wavefronts[kMostThreads / 32], *wavefront;
  int size;
  void (*run_thread)(const void*);
  const void* kernel;
  void* scheduler;
  uint64_t turns = 0;
};

inline Block block;

inline void Block::thread_main() {
  block.count_turn();
  block.run_thread(block.kernel);
  after_store();
  block.wavefront->live &= ~bit(running->lane);
  block.pause(*running);
}

}  // namespace emulator
