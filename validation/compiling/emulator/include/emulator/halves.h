// half and bfloat16, alone and in pairs. Each operation is done in float, and rounded as torch rounds.
#pragma once
#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>
#include <emulator/numbers.h>

namespace emulator {

template <typename Torch>
struct Narrow {
  unsigned short bits;
  Narrow() = default;
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T> || std::is_same_v<T, Torch>>>
  Narrow(T value) : bits(Torch(float(value)).x) {}
  operator float() const { return Torch(bits, Torch::from_bits()); }
  template <typename T, typename = std::enable_if_t<std::is_same_v<T, Torch>>>
  operator T() const { return Torch(bits, Torch::from_bits()); }
};

template <typename Torch>
struct Pair { Narrow<Torch> x, y; };

#define EMULATOR_NARROW_OPERATOR(op)                                                                                     \
  template <typename T> Narrow<T> operator op(Narrow<T> a, Narrow<T> b) { return float(a) op float(b); }                 \
  template <typename T> Pair<T> operator op(Pair<T> a, Pair<T> b) { return {a.x op b.x, a.y op b.y}; }                   \
  template <typename T> Narrow<T>& operator op##=(Narrow<T>& a, Same<Narrow<T>> b) { return a = a op b; }                \
  template <typename T> Pair<T>& operator op##=(Pair<T>& a, Pair<T> b) { return a = a op b; }
EMULATOR_NARROW_OPERATOR(+) EMULATOR_NARROW_OPERATOR(-) EMULATOR_NARROW_OPERATOR(*) EMULATOR_NARROW_OPERATOR(/)
template <typename T> Narrow<T> operator-(Narrow<T> a) { return -float(a); }

// What an intrinsic gives for an argument of ours, or of torch's.
template <typename T> struct NarrowOf { using Type = Narrow<T>; };
template <typename T> struct NarrowOf<Narrow<T>> { using Type = Narrow<T>; };
template <typename T> using Rounded = typename NarrowOf<T>::Type;

}  // namespace emulator

using __half = emulator::Narrow<c10::Half>;
using __half2 = emulator::Pair<c10::Half>;
using half = __half;
using half2 = __half2;
using __nv_bfloat16 = emulator::Narrow<c10::BFloat16>;
using __nv_bfloat162 = emulator::Pair<c10::BFloat16>;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#define EMULATOR_UNARY(name, pair_name, value)                                                                    \
  template <typename T> emulator::Rounded<T> name(T given) { const float a = given; return value; }               \
  template <typename T> emulator::Pair<T> pair_name(emulator::Pair<T> a) { return {name(a.x), name(a.y)}; }
#define EMULATOR_BINARY(name, value)                                                                              \
  template <typename T> emulator::Rounded<T> name(T left, emulator::Rounded<T> right) { const float a = left, b = right; return value; } \
  template <typename T> emulator::Pair<T> name##2(emulator::Pair<T> a, emulator::Pair<T> b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define EMULATOR_COMPARISON(name, op)                                                                             \
  template <typename T> bool name(T a, emulator::Rounded<T> b) { return float(a) op float(b); }                   \
  template <typename T> emulator::Pair<T> name##2(emulator::Pair<T> a, emulator::Pair<T> b) { return {name(a.x, b.x), name(a.y, b.y)}; }
EMULATOR_UNARY(__hneg, __hneg2, -a) EMULATOR_UNARY(__habs, __habs2, fabsf(a))
EMULATOR_UNARY(hexp, h2exp, expf(a)) EMULATOR_UNARY(hexp2, h2exp2, exp2f(a)) EMULATOR_UNARY(hlog, h2log, logf(a))
EMULATOR_UNARY(hsqrt, h2sqrt, sqrtf(a)) EMULATOR_UNARY(hrsqrt, h2rsqrt, rsqrtf(a)) EMULATOR_UNARY(hrcp, h2rcp, 1 / a)
EMULATOR_UNARY(hsin, h2sin, sinf(a)) EMULATOR_UNARY(hcos, h2cos, cosf(a)) EMULATOR_UNARY(htanh, h2tanh, tanhf(a))
EMULATOR_BINARY(__hadd, a + b) EMULATOR_BINARY(__hsub, a - b) EMULATOR_BINARY(__hmul, a * b) EMULATOR_BINARY(__hdiv, a / b)
EMULATOR_BINARY(__hmax, fmaxf(a, b)) EMULATOR_BINARY(__hmin, fminf(a, b))
EMULATOR_COMPARISON(__heq, ==) EMULATOR_COMPARISON(__hne, !=) EMULATOR_COMPARISON(__hlt, <)
EMULATOR_COMPARISON(__hle, <=) EMULATOR_COMPARISON(__hgt, >) EMULATOR_COMPARISON(__hge, >=)

template <typename T> emulator::Rounded<T> __hfma(T a, emulator::Rounded<T> b, emulator::Rounded<T> c) { return fmaf(a, b, c); }
template <typename T> bool __hisnan(T a) { return std::isnan(float(a)); }
template <typename T> emulator::Pair<T> __hfma2(emulator::Pair<T> a, emulator::Pair<T> b, emulator::Pair<T> c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
template <typename T> emulator::Pair<T> __h2div(emulator::Pair<T> a, emulator::Pair<T> b) { return a / b; }
template <typename T> float __low2float(emulator::Pair<T> pair) { return pair.x; }
template <typename T> float __high2float(emulator::Pair<T> pair) { return pair.y; }

#define EMULATOR_CONVERSIONS(name, One, Two)                                                             \
  EMULATOR_FUNCTION(One, __float2##name, (float x), x)                                                   \
  EMULATOR_FUNCTION(One, __float2##name##_rn, (float x), x)                                              \
  EMULATOR_FUNCTION(One, __double2##name, (double x), x)                                                 \
  EMULATOR_FUNCTION(One, __int2##name##_rn, (int x), x)                                                  \
  EMULATOR_FUNCTION(float, __##name##2float, (One x), x)                                                 \
  EMULATOR_FUNCTION(One, __low2##name, (Two pair), pair.x)                                               \
  EMULATOR_FUNCTION(One, __high2##name, (Two pair), pair.y)                                              \
  EMULATOR_FUNCTION(Two, make_##name##2, (One x, One y), (Two{x, y}))                                    \
  EMULATOR_FUNCTION(Two, __halves2##name##2, (One x, One y), (Two{x, y}))                                \
  EMULATOR_FUNCTION(Two, __##name##2##name##2, (One x), (Two{x, x}))                                     \
  EMULATOR_FUNCTION(Two, __float2##name##2_rn, (float x), (Two{x, x}))                                   \
  EMULATOR_FUNCTION(Two, __floats2##name##2_rn, (float x, float y), (Two{x, y}))                         \
  EMULATOR_FUNCTION(Two, __float22##name##2_rn, (float2 pair), (Two{pair.x, pair.y}))                    \
  EMULATOR_FUNCTION(float2, __##name##22float2, (Two pair), (float2{pair.x, pair.y}))                    \
  EMULATOR_CAST(__##name##_as_ushort, One, unsigned short)                                               \
  EMULATOR_CAST(__ushort_as_##name, unsigned short, One)                                                 \
  EMULATOR_CAST(__##name##_as_short, One, short)                                                         \
  EMULATOR_CAST(__short_as_##name, short, One)
EMULATOR_CONVERSIONS(half, __half, __half2)
EMULATOR_CONVERSIONS(bfloat16, __nv_bfloat16, __nv_bfloat162)
