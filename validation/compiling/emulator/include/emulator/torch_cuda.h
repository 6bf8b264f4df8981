// Stands in for the GPU parts of torch's C++ API.
#pragma once
#include <emulator/host.h>
#include <torch/extension.h>

#define C10_CUDA_CHECK(call)                                                             \
  do {                                                                                   \
    const cudaError_t emulated_error = (call);                                           \
    TORCH_CHECK(!emulated_error, "CUDA error: ", cudaGetErrorString(emulated_error));    \
  } while (0)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
#define AT_CUDA_CHECK C10_CUDA_CHECK

namespace c10::cuda {

struct CUDAStream {
  cudaStream_t stream() const { return nullptr; }
  operator cudaStream_t() const { return nullptr; }
  DeviceIndex device_index() const { return 0; }
  void synchronize() const {}
};

inline CUDAStream getCurrentCUDAStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getDefaultCUDAStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getStreamFromPool(int = 0, DeviceIndex = -1) { return {}; }
inline void setCurrentCUDAStream(CUDAStream) {}
inline DeviceIndex current_device() { return 0; }
inline DeviceIndex device_count() { return 1; }
inline void set_device(DeviceIndex) {}
inline void device_synchronize() {}

}  // namespace c10::cuda

namespace at::cuda {

using namespace c10::cuda;
inline int warp_size() { return emulator::target.lanes; }
inline cudaDeviceProp* getDeviceProperties(c10::DeviceIndex) { static cudaDeviceProp properties; return &properties; }
inline cudaDeviceProp* getCurrentDeviceProperties() { return getDeviceProperties(0); }

}  // namespace at::cuda

namespace at {

// torch has this only under a GPU compiler.
template <typename T> struct RestrictPtrTraits { using PtrType = T*; };

}  // namespace at
