// Linked into every library with -Wl,--wrap=NAME for each WRAP line below, so that the library's own
// launches can be counted and suppressed. It includes nothing: one file serves CUDA and HIP.

using Size = decltype(sizeof 0);
struct Dim3 { unsigned x, y, z; };
struct Config { Dim3 grid, block; Size shared; void* stream; };  // how cudaLaunchConfig_t begins

// Mirrored by LaunchState in loading.py.
struct LaunchState { long long launches, side_stream_launches, failed_launches, last_error, suppress; };

extern "C" {
__attribute__((visibility("protected"))) LaunchState kernel_release_launches;
}

namespace {

constexpr int kSymbolNotFound = 500;  // the same number in both runtimes
constexpr bool kPerThread = true, kLegacy = false;  // what the null stream means to an entry point

template <typename Real, typename... Arguments>
int launch(Real* real, void* stream, bool per_thread, Arguments... arguments) {
  LaunchState& state = kernel_release_launches;
  const Size handle = reinterpret_cast<Size>(stream);  // 1 names the legacy stream
  __atomic_add_fetch(&state.launches, 1, __ATOMIC_SEQ_CST);
  if (handle > 1 || (handle == 0 && per_thread)) {
    __atomic_add_fetch(&state.side_stream_launches, 1, __ATOMIC_SEQ_CST);
  }
  if (__atomic_load_n(&state.suppress, __ATOMIC_SEQ_CST)) return 0;
  const int error = real ? real(arguments...) : kSymbolNotFound;
  if (error) {
    __atomic_add_fetch(&state.failed_launches, 1, __ATOMIC_SEQ_CST);
    __atomic_store_n(&state.last_error, error, __ATOMIC_SEQ_CST);
  }
  return error;
}

}  // namespace

#define DEFINE(name, parameters, ...)                                            \
  extern "C" __attribute__((weak)) int __real_##name parameters;                 \
  extern "C" __attribute__((visibility("hidden"))) int __wrap_##name parameters { \
    return launch(__real_##name, __VA_ARGS__);                                   \
  }

#define WRAP_PLAIN(name, mode)                                                       \
  DEFINE(name, (void* f, Dim3 grid, Dim3 block, void** args, Size shared, void* stream), \
         stream, mode, f, grid, block, args, shared, stream)

#define WRAP_CONFIGURED(name, mode) \
  DEFINE(name, (Config* config, void* f, void** args), config ? config->stream : nullptr, mode, config, f, args)

#define WRAP_TIMED(name, mode)                                                                          \
  DEFINE(name, (void* f, Dim3 grid, Dim3 block, void** args, Size shared, void* stream, void* start,    \
                void* stop, int flags),                                                                 \
         stream, mode, f, grid, block, args, shared, stream, start, stop, flags)

#define WRAP_DRIVER(name, mode)                                                                         \
  DEFINE(name, (void* f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,  \
                unsigned shared, void* stream, void** args, void** extra),                              \
         stream, mode, f, gx, gy, gz, bx, by, bz, shared, stream, args, extra)

WRAP_PLAIN(cudaLaunchKernel, kLegacy)
WRAP_PLAIN(cudaLaunchKernel_ptsz, kPerThread)
WRAP_PLAIN(__cudaLaunchKernel, kLegacy)
WRAP_PLAIN(__cudaLaunchKernel_ptsz, kPerThread)
WRAP_PLAIN(cudaLaunchCooperativeKernel, kLegacy)
WRAP_PLAIN(cudaLaunchCooperativeKernel_ptsz, kPerThread)
WRAP_CONFIGURED(cudaLaunchKernelExC, kLegacy)
WRAP_CONFIGURED(cudaLaunchKernelExC_ptsz, kPerThread)
WRAP_DRIVER(cuLaunchKernel, kLegacy)
WRAP_DRIVER(cuLaunchKernel_ptsz, kPerThread)
WRAP_PLAIN(hipLaunchKernel, kLegacy)
WRAP_PLAIN(hipLaunchKernel_spt, kPerThread)
WRAP_PLAIN(hipLaunchCooperativeKernel, kLegacy)
WRAP_PLAIN(hipLaunchCooperativeKernel_spt, kPerThread)
WRAP_CONFIGURED(hipLaunchKernelExC, kLegacy)
WRAP_TIMED(hipExtLaunchKernel, kLegacy)
WRAP_DRIVER(hipModuleLaunchKernel, kLegacy)
