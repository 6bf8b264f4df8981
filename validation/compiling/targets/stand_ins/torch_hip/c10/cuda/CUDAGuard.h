#pragma once
#include <c10/cuda/CUDAStream.h>

#include <optional>

namespace c10::cuda {
struct CUDAGuard {
  explicit CUDAGuard(Device);
  explicit CUDAGuard(DeviceIndex);
};

struct OptionalCUDAGuard {
  explicit OptionalCUDAGuard(std::optional<Device> device = {});
  explicit OptionalCUDAGuard(std::optional<DeviceIndex>);
};

struct CUDAStreamGuard {
  explicit CUDAStreamGuard(Stream);
};

struct OptionalCUDAStreamGuard {
  explicit OptionalCUDAStreamGuard(std::optional<Stream> stream = {});
};
}  // namespace c10::cuda
