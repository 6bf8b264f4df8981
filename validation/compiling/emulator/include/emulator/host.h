// The host's runtime calls, under CUDA's names; hip_compat gives them HIP's. All work is done at once,
// so streams and events have nothing to do.
#pragma once
#include <emulator/language.h>

enum cudaError_t {
  cudaSuccess = emulator::kSuccess,
  cudaErrorInvalidValue = emulator::kInvalidValue,
  cudaErrorMemoryAllocation = emulator::kOutOfMemory,
  cudaErrorInvalidConfiguration = emulator::kInvalidConfiguration,
  cudaErrorInvalidDevice = 101, cudaErrorNotReady = 600, cudaErrorLaunchOutOfResources = 701,
  cudaErrorLaunchFailure = 719, cudaErrorNotSupported = 801, cudaErrorUnknown = 999,
};
enum cudaMemcpyKind { cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize, cudaFuncAttributePreferredSharedMemoryCarveout };
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual };
enum { cudaStreamDefault, cudaStreamNonBlocking, cudaEventDisableTiming, cudaEventDefault = 0, cudaHostAllocDefault = 0 };
using cudaStream_t = CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
constexpr cudaStream_t cudaStreamPerThread = nullptr, cudaStreamLegacy = nullptr;

// Few multiprocessors, so that a grid which is sized by them stays small.
struct cudaDeviceProp {
  char name[256] = "emulated GPU", gcnArchName[256] = "";
  int major = 9, minor = emulator::target.is_amd ? 4 : 0, warpSize = emulator::target.lanes;
  int multiProcessorCount = 8, maxThreadsPerBlock = 1024, maxThreadsPerMultiProcessor = 2048;
  int maxBlocksPerMultiProcessor = 32, regsPerBlock = 65536, l2CacheSize = 4 << 20, clockRate = 2000000;
  int maxThreadsDim[3] = {1024, 1024, emulator::target.is_amd ? 1024 : 64}, maxGridSize[3] = {0x7FFFFFFF, 65535, 65535};
  int cooperativeLaunch = 0;
  size_t totalGlobalMem = size_t(16) << 30, totalConstMem = 64 << 10;
  size_t sharedMemPerBlock = emulator::most_shared_bytes(false), sharedMemPerBlockOptin = emulator::most_shared_bytes(true);
  size_t sharedMemPerMultiprocessor = sharedMemPerBlockOptin, maxSharedMemoryPerMultiProcessor = sharedMemPerBlockOptin;
};

#define EMULATOR_ATTRIBUTES(each)                                                                                     \
  each(WarpSize, warpSize) each(MultiProcessorCount, multiProcessorCount) each(L2CacheSize, l2CacheSize)              \
  each(MaxThreadsPerBlock, maxThreadsPerBlock) each(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor)         \
  each(MaxSharedMemoryPerBlock, sharedMemPerBlock) each(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin)         \
  each(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor) each(MaxRegistersPerBlock, regsPerBlock)         \
  each(MaxBlockDimX, maxThreadsDim[0]) each(MaxBlockDimY, maxThreadsDim[1]) each(MaxBlockDimZ, maxThreadsDim[2])      \
  each(MaxGridDimX, maxGridSize[0]) each(MaxGridDimY, maxGridSize[1]) each(MaxGridDimZ, maxGridSize[2])               \
  each(ComputeCapabilityMajor, major) each(ComputeCapabilityMinor, minor) each(ClockRate, clockRate)                  \
  each(CooperativeLaunch, cooperativeLaunch)
#define EMULATOR_NAME(name, field) cudaDevAttr##name,
#define EMULATOR_VALUE(name, field) int(device.field),
enum cudaDeviceAttr { EMULATOR_ATTRIBUTES(EMULATOR_NAME) };
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  const cudaDeviceProp device;
  const int values[] = {EMULATOR_ATTRIBUTES(EMULATOR_VALUE)};
  return *value = values[attribute], cudaSuccess;
}

// Errors and devices
inline cudaError_t cudaPeekAtLastError() { return cudaError_t(emulator::last_error); }
inline cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  return emulator::last_error = cudaSuccess, error;
}
inline const char* cudaGetErrorString(cudaError_t error) {
  return !error ? "no error" : error == cudaErrorInvalidConfiguration ? "invalid configuration argument" : "invalid argument";
}
inline const char* cudaGetErrorName(cudaError_t error) { return cudaGetErrorString(error); }
inline cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
inline cudaError_t cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) { return *properties = {}, cudaSuccess; }

#define EMULATOR_IDLE(name) template <typename... Arguments> cudaError_t name(const Arguments&...) { return cudaSuccess; }
EMULATOR_IDLE(cudaSetDevice) EMULATOR_IDLE(cudaDeviceSynchronize) EMULATOR_IDLE(cudaDeviceSetCacheConfig)
EMULATOR_IDLE(cudaFuncSetCacheConfig) EMULATOR_IDLE(cudaStreamDestroy) EMULATOR_IDLE(cudaStreamSynchronize)
EMULATOR_IDLE(cudaStreamQuery) EMULATOR_IDLE(cudaStreamWaitEvent) EMULATOR_IDLE(cudaEventDestroy)
EMULATOR_IDLE(cudaEventRecord) EMULATOR_IDLE(cudaEventSynchronize) EMULATOR_IDLE(cudaEventQuery)

#define EMULATOR_CREATE(name) template <typename T, typename... Flags> cudaError_t name(T** made, Flags...) { return *made = nullptr, cudaSuccess; }
EMULATOR_CREATE(cudaStreamCreate) EMULATOR_CREATE(cudaStreamCreateWithFlags) EMULATOR_CREATE(cudaStreamCreateWithPriority)
EMULATOR_CREATE(cudaEventCreate) EMULATOR_CREATE(cudaEventCreateWithFlags)
inline cudaError_t cudaEventElapsedTime(float*, cudaEvent_t, cudaEvent_t) { emulator::lacks("a clock"); }

// Memory
#define EMULATOR_MALLOC(name)                                                                    \
  template <typename T, typename... Rest> cudaError_t name(T** start, size_t bytes, Rest...) {   \
    *start = static_cast<T*>(emulator::allocate(bytes));                                         \
    return *start ? cudaSuccess : cudaErrorMemoryAllocation;                                     \
  }
EMULATOR_MALLOC(cudaMalloc) EMULATOR_MALLOC(cudaMallocAsync) EMULATOR_MALLOC(cudaMallocManaged)
EMULATOR_MALLOC(cudaMallocHost) EMULATOR_MALLOC(cudaHostAlloc)
inline cudaError_t cudaFree(void* start) { return emulator::release(start), cudaSuccess; }
inline cudaError_t cudaFreeAsync(void* start, cudaStream_t) { return cudaFree(start); }
inline cudaError_t cudaFreeHost(void* start) { return cudaFree(start); }

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind, cudaStream_t = nullptr) {
  return memmove(to, from, bytes), cudaSuccess;
}
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) { return cudaMemcpyAsync(to, from, bytes, kind); }
inline cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t = nullptr) { return memset(to, value, bytes), cudaSuccess; }
inline cudaError_t cudaMemset(void* to, int value, size_t bytes) { return cudaMemsetAsync(to, value, bytes); }

template <typename T>
cudaError_t cudaMemcpyToSymbol(T& symbol, const void* from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = {}, cudaStream_t = nullptr) {
  if (offset + bytes > sizeof symbol) return cudaError_t(emulator::last_error = cudaErrorInvalidValue);
  return cudaMemcpy(reinterpret_cast<char*>(&symbol) + offset, from, bytes, kind);
}
template <typename T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = {}, cudaStream_t = nullptr) {
  return cudaMemcpy(to, reinterpret_cast<const char*>(&symbol) + offset, bytes, kind);
}
#define cudaMemcpyToSymbolAsync cudaMemcpyToSymbol
#define cudaMemcpyFromSymbolAsync cudaMemcpyFromSymbol
template <typename T> cudaError_t cudaGetSymbolAddress(void** address, T& symbol) { return *address = &symbol, cudaSuccess; }

// Kernels
template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel, cudaFuncAttribute attribute, int value) {
  return attribute == cudaFuncAttributeMaxDynamicSharedMemorySize ? cudaError_t(emulator::allow_shared_bytes(value)) : cudaSuccess;
}
template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel, int threads, size_t) {
  return *blocks = cudaDeviceProp().maxThreadsPerMultiProcessor / threads, cudaSuccess;
}
template <typename Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Kernel kernel, size_t shared_bytes = 0, int limit = 0) {
  *threads = limit ? limit : cudaDeviceProp().maxThreadsPerBlock;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, *threads, shared_bytes);
  return *blocks *= cudaDeviceProp().multiProcessorCount, cudaSuccess;
}
