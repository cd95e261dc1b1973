// The functions of <cmath> in namespace `hls`, as in Vitis HLS' header of this name, and their
// fixed-point forms. docs/reference/library.md states their accuracy.
#pragma once

#include "weir/detail/hide_macros.h"

#include "ap_fixed.h"
#include "utils/x_hls_utils.h"

#include <cmath>

namespace weir {
namespace detail {

/// The floating-point type through which a fixed-point argument goes.
template <int W> using RealFor = Choose<W <= 22, float, double>;

/// Rounds to a whole number, in a type that has room for it.
template <ap_q_mode Q, class T, class F = ClassFormat<T>>
WEIR_INLINE ap_fixed<larger<F::whole, 1> + 2, larger<F::whole, 1> + 2, Q> roundedWhole(const T &x) {
  return x;
}

} // namespace detail
} // namespace weir

namespace hls {

#define WEIR_FLOATING(NAME)                                                                        \
  using std::NAME;                                                                                 \
  using ::NAME##f;
#define WEIR_FIXED_TEMPLATE template <int W, int I, bool S, ap_q_mode Q, ap_o_mode O, int N>
#define WEIR_FIXED ap_fixed_base<W, I, S, Q, O, N>
#define WEIR_THROUGH_FLOATING(NAME, ...)                                                           \
  WEIR_FLOATING(NAME)                                                                              \
  WEIR_FIXED_TEMPLATE WEIR_INLINE __VA_ARGS__ NAME(const WEIR_FIXED &x) {                          \
    return std::NAME(weir::detail::RealFor<W>(x));                                                 \
  }
#define WEIR_SAME_FORMAT(NAME) WEIR_THROUGH_FLOATING(NAME, typename WEIR_FIXED::ApFormat::Type)

WEIR_SAME_FORMAT(exp)
WEIR_SAME_FORMAT(exp2)
WEIR_SAME_FORMAT(expm1)
WEIR_SAME_FORMAT(log)
WEIR_SAME_FORMAT(log2)
WEIR_SAME_FORMAT(log10)
WEIR_SAME_FORMAT(log1p)
WEIR_SAME_FORMAT(sqrt)
WEIR_SAME_FORMAT(cbrt)
WEIR_SAME_FORMAT(tan)
WEIR_SAME_FORMAT(sinh)
WEIR_SAME_FORMAT(cosh)
WEIR_SAME_FORMAT(tanh)
WEIR_SAME_FORMAT(asinh)
WEIR_SAME_FORMAT(acosh)
WEIR_SAME_FORMAT(atanh)
WEIR_THROUGH_FLOATING(sin, ap_fixed<W - I + 2, 2>)
WEIR_THROUGH_FLOATING(cos, ap_fixed<W - I + 2, 2>)
WEIR_THROUGH_FLOATING(asin, ap_fixed<W - I + 3, 3>)
WEIR_THROUGH_FLOATING(acos, ap_fixed<W - I + 3, 3>)
WEIR_THROUGH_FLOATING(atan, ap_fixed<W - I + 2, 2>)

#define WEIR_TWO_ARGUMENTS(NAME, ...)                                                              \
  WEIR_FLOATING(NAME)                                                                              \
  WEIR_FIXED_TEMPLATE WEIR_INLINE __VA_ARGS__ NAME(const WEIR_FIXED &a, const WEIR_FIXED &b) {     \
    return std::NAME(weir::detail::RealFor<W>(a), weir::detail::RealFor<W>(b));                    \
  }
WEIR_TWO_ARGUMENTS(pow, typename WEIR_FIXED::ApFormat::Type)
WEIR_TWO_ARGUMENTS(hypot, typename WEIR_FIXED::ApFormat::Type)
WEIR_TWO_ARGUMENTS(atan2, ap_fixed<W - I + 3, 3>)

#define WEIR_EXACT(NAME, VALUE)                                                                    \
  WEIR_FLOATING(NAME)                                                                              \
  WEIR_FIXED_TEMPLATE WEIR_INLINE typename WEIR_FIXED::WithModes NAME(const WEIR_FIXED &x) {       \
    return VALUE;                                                                                  \
  }
WEIR_EXACT(floor, weir::detail::roundedWhole<AP_TRN>(x))
WEIR_EXACT(ceil, -weir::detail::roundedWhole<AP_TRN>(-x))
WEIR_EXACT(trunc, weir::detail::roundedWhole<AP_TRN_ZERO>(x))
WEIR_EXACT(round, weir::detail::roundedWhole<AP_RND_INF>(x))
WEIR_EXACT(rint, weir::detail::roundedWhole<AP_RND_CONV>(x))
WEIR_EXACT(fabs, x < 0 ? -x : decltype(-x)(x))

using std::abs;
template <class T, class = weir::detail::ClassFormat<T>>
WEIR_INLINE typename weir::detail::SameFormat<T>::type abs(const T &x) {
  return x < 0 ? -x : decltype(-x)(x);
}

WEIR_FLOATING(copysign)
WEIR_FLOATING(fdim)
WEIR_FLOATING(fma)
WEIR_FLOATING(fmax)
WEIR_FLOATING(fmin)
WEIR_FLOATING(fmod)
WEIR_FLOATING(frexp)
WEIR_FLOATING(ldexp)
WEIR_FLOATING(llrint)
WEIR_FLOATING(llround)
WEIR_FLOATING(lrint)
WEIR_FLOATING(lround)
WEIR_FLOATING(modf)
WEIR_FLOATING(nearbyint)
WEIR_FLOATING(scalbn)
using std::isfinite;
using std::isinf;
using std::isnan;
using std::isnormal;
using std::signbit;

using ::exp10;
using ::exp10f;
using ::sincosf;
WEIR_INLINE float exp10(float x) { return exp10f(x); }
template <class T, class Result> WEIR_INLINE void sincos(T x, Result *sine, Result *cosine) {
  *sine = hls::sin(x);
  *cosine = hls::cos(x);
}

template <class T> WEIR_INLINE T recip(T x) { return 1 / x; }
template <class T> WEIR_INLINE T rsqrt(T x) { return 1 / hls::sqrt(x); }
WEIR_INLINE float recipf(float x) { return recip(x); }
WEIR_INLINE float rsqrtf(float x) { return rsqrt(x); }

#undef WEIR_FLOATING
#undef WEIR_FIXED_TEMPLATE
#undef WEIR_FIXED
#undef WEIR_THROUGH_FLOATING
#undef WEIR_SAME_FORMAT
#undef WEIR_TWO_ARGUMENTS
#undef WEIR_EXACT

} // namespace hls

#include "weir/detail/restore_macros.h"
