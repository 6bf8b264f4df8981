// Device mathematics. Fast approximations are computed in full, so their errors do not show here.
#pragma once
#include <emulator/language.h>
#include <float.h>
#include <limits.h>
#include <math.h>

#include <cmath>

using uchar = unsigned char;

#define CUDART_INF_F INFINITY
#define CUDART_INF HUGE_VAL
#define CUDART_NAN_F NAN
#define CUDART_NAN double(NAN)
#define CUDART_PI_F 3.141592654f
#define CUDART_PI 3.1415926535897931
#define CUDART_MAX_NORMAL_F FLT_MAX
#define CUDART_L2E_F 1.442695041f
#define CUDART_LN2_F 0.693147181f
#define CUDART_SQRT_HALF_F 0.707106781f
#define CUDART_SQRT_TWO_F 1.414213562f

// glibc declares these names, and does not export them.
#define __expf(x) expf(x)
#define __exp10f(x) exp10f(x)
#define __logf(x) logf(x)
#define __log2f(x) log2f(x)
#define __log10f(x) log10f(x)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __tanf(x) tanf(x)
#define __tanhf(x) tanhf(x)
#define __powf(x, y) powf(x, y)
#define __sincosf(x, sine, cosine) sincosf(x, sine, cosine)

// As the vendors have them: a mixed pair is converted, and a NaN loses. Less specialised than std's.
#define EMULATOR_EXTREME(name, beats)                                                                      \
  template <typename A, typename B, typename = std::enable_if_t<std::is_convertible_v<A, double> && std::is_convertible_v<B, double>>> \
  constexpr auto name(A left, B right) {                                                                   \
    using T = decltype(left + right);                                                                      \
    return T(left) beats T(right) || T(right) != T(right) ? T(left) : T(right);                            \
  }
EMULATOR_EXTREME(min, <)
EMULATOR_EXTREME(max, >)

// Templates only so that a row may define its own.
#define EMULATOR_FUNCTION(Result, name, parameters, value) template <typename = void> Result name parameters { return value; }
EMULATOR_FUNCTION(unsigned, umin, (unsigned a, unsigned b), min(a, b))
EMULATOR_FUNCTION(unsigned, umax, (unsigned a, unsigned b), max(a, b))
EMULATOR_FUNCTION(long long, llmin, (long long a, long long b), min(a, b))
EMULATOR_FUNCTION(long long, llmax, (long long a, long long b), max(a, b))
EMULATOR_FUNCTION(float, rsqrtf, (float x), 1 / sqrt(double(x)))
EMULATOR_FUNCTION(float, rsqrt, (float x), rsqrtf(x))
EMULATOR_FUNCTION(double, rsqrt, (double x), 1 / sqrt(x))
EMULATOR_FUNCTION(float, rcbrtf, (float x), 1 / cbrtf(x))
EMULATOR_FUNCTION(double, normcdf, (double x), erfc(-x * M_SQRT1_2) / 2)
EMULATOR_FUNCTION(float, normcdff, (float x), normcdf(x))
EMULATOR_FUNCTION(float, sinpif, (float x), sin(M_PI * x))
EMULATOR_FUNCTION(float, cospif, (float x), cos(M_PI * x))
EMULATOR_FUNCTION(float, fdividef, (float a, float b), a / b)
EMULATOR_FUNCTION(float, __fdividef, (float a, float b), a / b)
EMULATOR_FUNCTION(float, __saturatef, (float x), x > 0 ? fminf(x, 1) : 0)
EMULATOR_FUNCTION(float, __frsqrt_rn, (float x), rsqrtf(x))
EMULATOR_FUNCTION(float, __fmaf_rn, (float a, float b, float c), fmaf(a, b, c))
EMULATOR_FUNCTION(double, __fma_rn, (double a, double b, double c), fma(a, b, c))
#define EMULATOR_ROUNDED(letter, T)                                \
  EMULATOR_FUNCTION(T, __##letter##add_rn, (T a, T b), a + b)      \
  EMULATOR_FUNCTION(T, __##letter##sub_rn, (T a, T b), a - b)      \
  EMULATOR_FUNCTION(T, __##letter##mul_rn, (T a, T b), a * b)      \
  EMULATOR_FUNCTION(T, __##letter##div_rn, (T a, T b), a / b)      \
  EMULATOR_FUNCTION(T, __##letter##rcp_rn, (T x), 1 / x)           \
  EMULATOR_FUNCTION(T, __##letter##sqrt_rn, (T x), std::sqrt(x))
EMULATOR_ROUNDED(f, float)
EMULATOR_ROUNDED(d, double)

// Conversions
#define EMULATOR_CAST(name, From, To) EMULATOR_FUNCTION(To, name, (From x), emulator::from_bits<To>(emulator::to_bits(x)))
EMULATOR_CAST(__float_as_int, float, int)
EMULATOR_CAST(__float_as_uint, float, unsigned)
EMULATOR_CAST(__int_as_float, int, float)
EMULATOR_CAST(__uint_as_float, unsigned, float)
EMULATOR_CAST(__double_as_longlong, double, long long)
EMULATOR_CAST(__longlong_as_double, long long, double)
#define EMULATOR_TO_INTEGER(suffix, round)                                                                              \
  EMULATOR_FUNCTION(int, __float2int_##suffix, (float x), x == x ? std::clamp<double>(round(x), INT_MIN, INT_MAX) : 0)  \
  EMULATOR_FUNCTION(unsigned, __float2uint_##suffix, (float x), x == x ? std::clamp<double>(round(x), 0, UINT_MAX) : 0)
EMULATOR_TO_INTEGER(rn, rintf) EMULATOR_TO_INTEGER(rz, truncf) EMULATOR_TO_INTEGER(rd, floorf) EMULATOR_TO_INTEGER(ru, ceilf)
EMULATOR_FUNCTION(float, __int2float_rn, (int x), x)
EMULATOR_FUNCTION(float, __uint2float_rn, (unsigned x), x)
EMULATOR_FUNCTION(float, __double2float_rn, (double x), x)

// Integers
EMULATOR_FUNCTION(int, __popc, (unsigned x), __builtin_popcount(x))
EMULATOR_FUNCTION(int, __popcll, (unsigned long long x), __builtin_popcountll(x))
EMULATOR_FUNCTION(int, __ffs, (int x), __builtin_ffs(x))
EMULATOR_FUNCTION(int, __ffsll, (long long x), __builtin_ffsll(x))
EMULATOR_FUNCTION(int, __clz, (int x), x ? __builtin_clz(x) : 32)
EMULATOR_FUNCTION(int, __clzll, (long long x), x ? __builtin_clzll(x) : 64)
EMULATOR_FUNCTION(int, __mul24, (int a, int b), (a << 8 >> 8) * (b << 8 >> 8))
EMULATOR_FUNCTION(unsigned, __umul24, (unsigned a, unsigned b), (a & 0xFFFFFF) * (b & 0xFFFFFF))
EMULATOR_FUNCTION(int, __mulhi, (int a, int b), int64_t(a) * b >> 32)
EMULATOR_FUNCTION(unsigned, __umulhi, (unsigned a, unsigned b), uint64_t(a) * b >> 32)

// Vectors. They are not aligned, since AMD's GPUs load them from any address and a CPU would fault.
#define EMULATOR_VECTORS(name, T)                                          \
  struct name##1 { T x; };                                                 \
  struct name##2 { T x, y; };                                              \
  struct name##4 { T x, y, z, w; };                                        \
  constexpr name##1 make_##name##1(T x) { return {x}; }                    \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }            \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }    \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define EMULATOR_ALL_VECTORS(name, T) struct name##3 { T x, y, z; }; EMULATOR_VECTORS(name, T)
EMULATOR_VECTORS(uint, unsigned)
EMULATOR_ALL_VECTORS(char, signed char)
EMULATOR_ALL_VECTORS(uchar, unsigned char)
EMULATOR_ALL_VECTORS(short, short)
EMULATOR_ALL_VECTORS(ushort, unsigned short)
EMULATOR_ALL_VECTORS(int, int)
EMULATOR_ALL_VECTORS(long, long)
EMULATOR_ALL_VECTORS(ulong, unsigned long)
EMULATOR_ALL_VECTORS(longlong, long long)
EMULATOR_ALL_VECTORS(ulonglong, unsigned long long)
EMULATOR_ALL_VECTORS(float, float)
EMULATOR_ALL_VECTORS(double, double)
