#pragma once
#include <c10/core/Stream.h>
#include <c10/cuda/CUDAException.h>

namespace c10::cuda {
struct CUDAStream {
  explicit CUDAStream(Stream);
  operator hipStream_t() const;
  operator Stream() const;
  hipStream_t stream() const;
  Device device() const;
  DeviceIndex device_index() const;
  bool query() const;
  void synchronize() const;
};

DeviceIndex current_device();
CUDAStream getCurrentCUDAStream(DeviceIndex device = -1);
CUDAStream getDefaultCUDAStream(DeviceIndex device = -1);
CUDAStream getStreamFromPool(bool high_priority = false, DeviceIndex device = -1);
void setCurrentCUDAStream(CUDAStream);
}  // namespace c10::cuda

namespace at::cuda {
using namespace c10::cuda;
}
