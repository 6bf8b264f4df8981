// HIP's vector types have element-wise arithmetic; CUDA's have none.
// These are templates, as HIP's are, so a kernel's own overloads win.
#pragma once
#include <cuda_runtime.h>

#include <type_traits>

namespace hip_compat {

template <typename V> constexpr int lanes = 0;
#define HIP_COMPAT_VECTORS(name)                 \
  template <> inline constexpr int lanes<name##2> = 2; \
  template <> inline constexpr int lanes<name##3> = 3; \
  template <> inline constexpr int lanes<name##4> = 4;
HIP_COMPAT_VECTORS(float)
HIP_COMPAT_VECTORS(double)
HIP_COMPAT_VECTORS(int)
HIP_COMPAT_VECTORS(uint)
#undef HIP_COMPAT_VECTORS

template <typename V, typename Other>
using with_vector_or_scalar =
    std::enable_if_t<(lanes<V> > 0) && (std::is_same_v<V, Other> || std::is_arithmetic_v<Other>), int>;

template <typename V, typename Other>
__host__ __device__ inline V spread(const Other& value) {
  if constexpr (std::is_same_v<V, Other>) {
    return value;
  } else {
    V result;
    result.x = result.y = value;
    if constexpr (lanes<V> > 2) result.z = value;
    if constexpr (lanes<V> > 3) result.w = value;
    return result;
  }
}

}  // namespace hip_compat

#define HIP_COMPAT_OPERATOR(op, assign)                                                            \
  template <typename V, typename Other, hip_compat::with_vector_or_scalar<V, Other> = 0>           \
  __host__ __device__ inline V& operator assign(V& left, const Other& other) {                     \
    const V right = hip_compat::spread<V>(other);                                                  \
    left.x assign right.x;                                                                         \
    left.y assign right.y;                                                                         \
    if constexpr (hip_compat::lanes<V> > 2) left.z assign right.z;                                 \
    if constexpr (hip_compat::lanes<V> > 3) left.w assign right.w;                                 \
    return left;                                                                                   \
  }                                                                                                \
  template <typename A, typename B, typename V = std::conditional_t<(hip_compat::lanes<A> > 0), A, B>, \
            hip_compat::with_vector_or_scalar<V, A> = 0, hip_compat::with_vector_or_scalar<V, B> = 0>  \
  __host__ __device__ inline V operator op(const A& left, const B& right) {                        \
    V result = hip_compat::spread<V>(left);                                                        \
    return result assign right;                                                                    \
  }
HIP_COMPAT_OPERATOR(+, +=)
HIP_COMPAT_OPERATOR(-, -=)
HIP_COMPAT_OPERATOR(*, *=)
HIP_COMPAT_OPERATOR(/, /=)
#undef HIP_COMPAT_OPERATOR

template <typename V, hip_compat::with_vector_or_scalar<V, V> = 0>
__host__ __device__ inline V operator-(const V& value) { return value * -1; }
