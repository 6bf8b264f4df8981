// Apart from torch_cuda.h, since a row that forgets to include it does not compile for a GPU.
#pragma once

namespace c10::cuda {

struct CUDAGuard {
  template <typename... Where> explicit CUDAGuard(const Where&...) {}
  template <typename Where> void set_device(const Where&) {}
  template <typename Where> void set_index(const Where&) {}
};
using OptionalCUDAGuard = CUDAGuard;
using CUDAStreamGuard = CUDAGuard;
using OptionalCUDAStreamGuard = CUDAGuard;

}  // namespace c10::cuda
