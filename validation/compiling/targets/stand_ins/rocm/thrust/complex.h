// c10::complex converts to and from this type. Used where rocThrust is not installed.
#pragma once

namespace thrust {
template <typename T>
struct complex {
  T re, im;
  constexpr complex(T real = T(), T imag = T()) : re(real), im(imag) {}
  constexpr T real() const { return re; }
  constexpr T imag() const { return im; }
};

#define KERNEL_RELEASE_DECLARE(name) \
  template <typename T>              \
  __host__ __device__ complex<T> name(const complex<T>&);
KERNEL_RELEASE_DECLARE(exp) KERNEL_RELEASE_DECLARE(log) KERNEL_RELEASE_DECLARE(log10)
KERNEL_RELEASE_DECLARE(sqrt) KERNEL_RELEASE_DECLARE(sin) KERNEL_RELEASE_DECLARE(cos)
KERNEL_RELEASE_DECLARE(tan) KERNEL_RELEASE_DECLARE(asin) KERNEL_RELEASE_DECLARE(acos)
KERNEL_RELEASE_DECLARE(atan) KERNEL_RELEASE_DECLARE(sinh) KERNEL_RELEASE_DECLARE(cosh)
KERNEL_RELEASE_DECLARE(tanh) KERNEL_RELEASE_DECLARE(asinh) KERNEL_RELEASE_DECLARE(acosh)
KERNEL_RELEASE_DECLARE(atanh)
#undef KERNEL_RELEASE_DECLARE

template <typename T> __host__ __device__ T abs(const complex<T>&);
template <typename T> __host__ __device__ T arg(const complex<T>&);
template <typename T> __host__ __device__ complex<T> polar(const T&, const T&);
template <typename T, typename U> __host__ __device__ complex<T> pow(const complex<T>&, const U&);
template <typename T> __host__ __device__ complex<T> pow(const T&, const complex<T>&);
}  // namespace thrust
