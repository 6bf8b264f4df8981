#pragma once
#include <c10/cuda/CUDAStream.h>
#include <c10/hip/HIPException.h>

namespace c10::hip {
using HIPStream = c10::cuda::CUDAStream;
using HIPStreamMasqueradingAsCUDA = HIPStream;
using c10::cuda::current_device;
using c10::cuda::getStreamFromPool;
inline HIPStream getCurrentHIPStream(DeviceIndex device = -1) { return c10::cuda::getCurrentCUDAStream(device); }
inline HIPStream getDefaultHIPStream(DeviceIndex device = -1) { return c10::cuda::getDefaultCUDAStream(device); }
inline HIPStream getCurrentHIPStreamMasqueradingAsCUDA(DeviceIndex device = -1) { return getCurrentHIPStream(device); }
inline void setCurrentHIPStream(HIPStream stream) { c10::cuda::setCurrentCUDAStream(stream); }
}  // namespace c10::hip

namespace at::hip {
using namespace c10::hip;
}
