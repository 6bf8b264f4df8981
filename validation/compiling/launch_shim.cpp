// Linked into every library with -Wl,--wrap=NAME for each WRAP line below, so that the library's own
// launches can be counted and suppressed. It includes nothing: one file serves CUDA and HIP.

using Size = decltype(sizeof 0);
struct Dim3 { unsigned x, y, z; };

// Mirrored by LaunchState in worker/candidate/extensions.py.
struct LaunchState { long long launches, failed_launches, last_error, suppress; };

extern "C" {
__attribute__((visibility("protected"))) LaunchState kernel_release_launches;
}

namespace {

constexpr int kSymbolNotFound = 500;  // the same number in both runtimes

template <typename Real, typename... Arguments>
int launch(Real* real, Arguments... arguments) {
  LaunchState& state = kernel_release_launches;
  __atomic_add_fetch(&state.launches, 1, __ATOMIC_SEQ_CST);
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

#define WRAP_PLAIN(name)                                                                  \
  DEFINE(name, (void* f, Dim3 grid, Dim3 block, void** args, Size shared, void* stream), \
         f, grid, block, args, shared, stream)

#define WRAP_CONFIGURED(name) DEFINE(name, (void* config, void* f, void** args), config, f, args)

#define WRAP_TIMED(name)                                                                                \
  DEFINE(name, (void* f, Dim3 grid, Dim3 block, void** args, Size shared, void* stream, void* start,    \
                void* stop, int flags),                                                                 \
         f, grid, block, args, shared, stream, start, stop, flags)

#define WRAP_DRIVER(name)                                                                               \
  DEFINE(name, (void* f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,  \
                unsigned shared, void* stream, void** args, void** extra),                              \
         f, gx, gy, gz, bx, by, bz, shared, stream, args, extra)

#define WRAP_DRIVER_COOPERATIVE(name)                                                                   \
  DEFINE(name, (void* f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,  \
                unsigned shared, void* stream, void** args),                                            \
         f, gx, gy, gz, bx, by, bz, shared, stream, args)

#define WRAP_DRIVER_CONFIGURED(name) \
  DEFINE(name, (void* config, void* f, void** args, void** extra), config, f, args, extra)

#define WRAP_DRIVER_TIMED(name)                                                                         \
  DEFINE(name, (void* f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,  \
                Size shared, void* stream, void** args, void** extra, void* start, void* stop,          \
                unsigned flags),                                                                        \
         f, gx, gy, gz, bx, by, bz, shared, stream, args, extra, start, stop, flags)

WRAP_PLAIN(cudaLaunchKernel)
WRAP_PLAIN(cudaLaunchKernel_ptsz)
WRAP_PLAIN(__cudaLaunchKernel)
WRAP_PLAIN(__cudaLaunchKernel_ptsz)
WRAP_PLAIN(cudaLaunchCooperativeKernel)
WRAP_PLAIN(cudaLaunchCooperativeKernel_ptsz)
WRAP_CONFIGURED(cudaLaunchKernelExC)
WRAP_CONFIGURED(cudaLaunchKernelExC_ptsz)
WRAP_DRIVER(cuLaunchKernel)
WRAP_DRIVER(cuLaunchKernel_ptsz)
WRAP_DRIVER_COOPERATIVE(cuLaunchCooperativeKernel)
WRAP_DRIVER_COOPERATIVE(cuLaunchCooperativeKernel_ptsz)
WRAP_DRIVER_CONFIGURED(cuLaunchKernelEx)
WRAP_DRIVER_CONFIGURED(cuLaunchKernelEx_ptsz)
WRAP_PLAIN(hipLaunchKernel)
WRAP_PLAIN(hipLaunchKernel_spt)
WRAP_PLAIN(hipLaunchCooperativeKernel)
WRAP_PLAIN(hipLaunchCooperativeKernel_spt)
WRAP_CONFIGURED(hipLaunchKernelExC)
WRAP_TIMED(hipExtLaunchKernel)
WRAP_DRIVER(hipModuleLaunchKernel)
WRAP_DRIVER_COOPERATIVE(hipModuleLaunchCooperativeKernel)
WRAP_DRIVER_CONFIGURED(hipDrvLaunchKernelEx)
WRAP_DRIVER_TIMED(hipExtModuleLaunchKernel)
// The same, as the HIP headers that give it C++ linkage name it.
WRAP_DRIVER_TIMED(_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j)
