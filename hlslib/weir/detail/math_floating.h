// The overloads of hls_math.h for `float`, `double` and `half`. A `half` goes through `float`.
#pragma once

#include "../../hls_half.h"

// Bessel functions and their kin take longer to parse than this file, so weir first tries without
// them. Programs do count on the `std::min` that they bring along.
#if defined(__WEIR__) && defined(WEIR_FEW_HEADERS) && defined(__GLIBCXX__)
#define _GLIBCXX_BITS_SPECFUN_H
#include <bits/stl_algobase.h>
#endif

#include <cmath>

namespace weir {
namespace detail {

/// `x` less a whole number, so that the sine of pi times it keeps its value. This is exact.
template <class Real> Real foldedHalfTurns(Real x) {
  const Real nearest = std::rint(x), rest = x - nearest;
  return std::rint(nearest / 2) * 2 == nearest ? rest : -rest;
}

} // namespace detail
} // namespace weir

namespace hls {

#define WEIR_HALF_UNARY(NAME)                                                                      \
  template <class T> weir::detail::IfHalf<T> NAME(T x) { return hls::NAME(float(x)); }             \
  template <class T = half> T half_##NAME(half x) { return hls::NAME(T(x)); }
#define WEIR_HALF_BINARY(NAME)                                                                     \
  template <class T> weir::detail::IfHalf<T> NAME(T x, T y) {                                      \
    return hls::NAME(float(x), float(y));                                                          \
  }                                                                                                \
  template <class T = half> T half_##NAME(half x, half y) { return hls::NAME(T(x), T(y)); }

#define WEIR_STANDARD(NAME)                                                                        \
  using std::NAME;                                                                                 \
  using ::NAME##f;
#define WEIR_UNARY(NAME) WEIR_STANDARD(NAME) WEIR_HALF_UNARY(NAME)
#define WEIR_BINARY(NAME) WEIR_STANDARD(NAME) WEIR_HALF_BINARY(NAME)

WEIR_UNARY(exp)
WEIR_UNARY(exp2)
WEIR_UNARY(expm1)
WEIR_UNARY(log)
WEIR_UNARY(log2)
WEIR_UNARY(log10)
WEIR_UNARY(log1p)
WEIR_UNARY(logb)
WEIR_UNARY(sqrt)
WEIR_UNARY(cbrt)
WEIR_UNARY(sin)
WEIR_UNARY(cos)
WEIR_UNARY(tan)
WEIR_UNARY(asin)
WEIR_UNARY(acos)
WEIR_UNARY(atan)
WEIR_UNARY(sinh)
WEIR_UNARY(cosh)
WEIR_UNARY(tanh)
WEIR_UNARY(asinh)
WEIR_UNARY(acosh)
WEIR_UNARY(atanh)
WEIR_UNARY(erf)
WEIR_UNARY(erfc)
WEIR_UNARY(floor)
WEIR_UNARY(ceil)
WEIR_UNARY(trunc)
WEIR_UNARY(round)
WEIR_UNARY(rint)
WEIR_UNARY(nearbyint)
WEIR_BINARY(pow)
WEIR_BINARY(hypot)
WEIR_BINARY(atan2)
WEIR_BINARY(copysign)
WEIR_BINARY(fdim)
WEIR_BINARY(fmax)
WEIR_BINARY(fmin)
WEIR_BINARY(fmod)
WEIR_STANDARD(fabs)
WEIR_STANDARD(fma)
WEIR_STANDARD(frexp)
WEIR_STANDARD(ilogb)
WEIR_STANDARD(ldexp)
WEIR_STANDARD(llrint)
WEIR_STANDARD(llround)
WEIR_STANDARD(lrint)
WEIR_STANDARD(lround)
WEIR_STANDARD(modf)
WEIR_STANDARD(nextafter)
WEIR_STANDARD(scalbn)
using ::exp10;
using ::exp10f;
using ::sincosf;
using std::abs;
using std::fpclassify;
using std::isfinite;
using std::isgreater;
using std::isgreaterequal;
using std::isinf;
using std::isless;
using std::islessequal;
using std::islessgreater;
using std::isnan;
using std::isnormal;
using std::isunordered;
using std::signbit;
WEIR_INLINE float exp10(float x) { return exp10f(x); }
WEIR_HALF_UNARY(exp10)
WEIR_INLINE float absf(float x) { return std::fabs(x); }

template <class T> weir::detail::IfHalf<T> fabs(T x) {
  return rawBitsToHalf(x.get_bits() & 0x7fff);
}
template <class T> weir::detail::IfHalf<T> abs(T x) { return hls::fabs(x); }
template <class T = half> T half_fabs(half x) { return hls::fabs(T(x)); }
template <class T = half> T half_abs(half x) { return hls::fabs(T(x)); }
template <class T, class = weir::detail::IfHalf<T>> bool isnormal(T x) {
  return std::isfinite(float(x)) && hls::fabs(x) >= std::numeric_limits<T>::min();
}
template <class T> weir::detail::IfHalf<T> fma(T x, T y, T z) {
  return std::fma(double(x), double(y), double(z));
}
template <class T> weir::detail::IfHalf<T> ldexp(T x, int by) { return std::ldexp(float(x), by); }
template <class T> weir::detail::IfHalf<T> frexp(T x, int *exponent) {
  return std::frexp(float(x), exponent);
}
template <class T> weir::detail::IfHalf<T> nextafter(T x, T y) {
  const int bits =
      x == T(0) ? (y.get_bits() & 0x8000) + 1 : x.get_bits() + ((x < y) == (x > T(0)) ? 1 : -1);
  return x == y ? y : x < y || x > y ? rawBitsToHalf(bits) : std::numeric_limits<T>::quiet_NaN();
}

// The functions of OpenCL, each from a formula that rounds a few times.
#define WEIR_PI T(3.14159265358979323846)
#define WEIR_FORMULA(NAME, ...)                                                                    \
  template <class T> weir::detail::RealType<T> NAME(T x) { return __VA_ARGS__; }                   \
  template <class T = float> T NAME##f(float x) { return hls::NAME(T(x)); }                        \
  WEIR_HALF_UNARY(NAME)
WEIR_FORMULA(recip, 1 / x)
WEIR_FORMULA(rsqrt, 1 / std::sqrt(x))
WEIR_FORMULA(sinpi, std::sin(WEIR_PI *weir::detail::foldedHalfTurns(x)))
WEIR_FORMULA(cospi, hls::sinpi(T(0.5) - std::fabs(x - 2 * std::rint(x / 2))))
WEIR_FORMULA(tanpi, hls::sinpi(x) / hls::cospi(x))
WEIR_FORMULA(asinpi, std::asin(x) / WEIR_PI)
WEIR_FORMULA(acospi, std::acos(x) / WEIR_PI)
WEIR_FORMULA(atanpi, std::atan(x) / WEIR_PI)

#define WEIR_FORMULA_OF_TWO(NAME, ...)                                                             \
  template <class T> weir::detail::RealType<T> NAME(T x, T y) { return __VA_ARGS__; }              \
  template <class T = float> T NAME##f(float x, float y) { return hls::NAME(T(x), T(y)); }         \
  WEIR_HALF_BINARY(NAME)
WEIR_FORMULA_OF_TWO(divide, x / y)
WEIR_FORMULA_OF_TWO(powr, x < 0 ? T(NAN) : std::pow(x, y))
WEIR_FORMULA_OF_TWO(maxmag, std::fabs(x) == std::fabs(y)                   ? std::fmax(x, y)
                            : std::fabs(x) < std::fabs(y) || std::isnan(x) ? y
                                                                           : x)
WEIR_FORMULA_OF_TWO(minmag, std::fabs(x) == std::fabs(y)                   ? std::fmin(x, y)
                            : std::fabs(x) > std::fabs(y) || std::isnan(x) ? y
                                                                           : x)

template <class T> weir::detail::RealType<T> pown(T x, int n) { return std::pow(x, T(n)); }
template <class T = float> T pownf(float x, int n) { return hls::pown(T(x), n); }

#undef WEIR_HALF_UNARY
#undef WEIR_HALF_BINARY
#undef WEIR_STANDARD
#undef WEIR_UNARY
#undef WEIR_BINARY
#undef WEIR_PI
#undef WEIR_FORMULA
#undef WEIR_FORMULA_OF_TWO

} // namespace hls
