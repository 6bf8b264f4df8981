// What a translated row calls in the emulator's runtime.
#pragma once
#include <cstddef>
#include <cstdint>

struct uint3 { unsigned x, y, z; };
struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 other) : x(other.x), y(other.y), z(other.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
struct CUstream_st;

#pragma GCC visibility push(hidden)
namespace emulator {

using Mask = unsigned long long;  // a bit for each lane
constexpr Mask kConverged = 0;    // in place of a mask: whichever lanes arrive together

struct Target { int lanes; bool is_amd; size_t shared_bytes; };
extern const Target target;  // defined by row.h

enum Error { kSuccess = 0, kInvalidValue = 1, kOutOfMemory = 2, kInvalidConfiguration = 9 };
extern int last_error;

// Launches
void configure(dim3 grid, dim3 block, size_t shared_bytes = 0, CUstream_st* stream = nullptr);
void launch(void (*run_thread)(const void*), const void* kernel);
int allow_shared_bytes(int bytes);
size_t most_shared_bytes(bool opted_in);

// Threads
enum class Shuffle { kIndex, kUp, kDown, kXor };
uint64_t shuffle(Shuffle kind, Mask mask, uint64_t value, int operand, int width);
Mask ballot(Mask mask, bool vote);
Mask match(Mask mask, uint64_t value);
int barrier(bool vote);  // returns how many threads voted
int live_threads();
unsigned lane();

// Memory
void* allocate(size_t bytes);
void release(void* start);
void* static_shared(size_t bytes, const char* name);
void* dynamic_shared();
void atomic_access(const volatile void* address, size_t bytes);
void fence();

// Each ends the launch.
[[noreturn]] void lacks(const char* feature);
[[noreturn]] void trap(const char* reason);

}  // namespace emulator
#pragma GCC visibility pop
