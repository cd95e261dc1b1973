// The overloads of hls_math.h for fixed-point numbers and integers, with Vitis' result types.
#pragma once

#include "../fixed/elementary.h"
#include "../fixed/exact.h"

namespace weir {
namespace detail {

template <class T> ClassFormat<T> formatOf(const T &);
template <class T> ScalarFormat<T> formatOf(T);

/// Holds both arguments, of which one may be a C integer.
template <class A, class B, class = If<__is_class(A) || __is_class(B)>>
using Common = typename Pair<decltype(formatOf(*static_cast<A *>(nullptr))),
                             decltype(formatOf(*static_cast<B *>(nullptr)))>::Bitwise::Type;

template <class T> using IntegerLike = typename ScalarFormat<T>::Type;

// Result types, from the type of the argument.
template <class T> using Same = typename ClassFormat<T>::Type;
template <class T> using SameModes = typename SameFormat<T>::type;
template <class T, int I, class F = ClassFormat<T>>
using SameFraction = Choose<F::isFixed, ap_fixed<larger<F::fraction, 0> + I, I>, Same<T>>;
template <class T, int I, class F = ClassFormat<T>>
using SameWidth =
    Choose<F::isFixed, typename Format<F::width, F::isSigned, F::width - I, true>::Type, Same<T>>;

} // namespace detail
} // namespace weir

namespace hls {

// These take a concrete type, and so outrank the templates by which <cmath> makes an integer a
// `double`. They are templates themselves so that they cost nothing until they are used.
#define WEIR_EACH_INTEGER(DEFINE, NAME)                                                            \
  DEFINE(NAME, signed char)                                                                        \
  DEFINE(NAME, unsigned char)                                                                      \
  DEFINE(NAME, short)                                                                              \
  DEFINE(NAME, unsigned short)                                                                     \
  DEFINE(NAME, int)                                                                                \
  DEFINE(NAME, unsigned)
#define WEIR_OF_INTEGER(NAME, TYPE)                                                                \
  template <class T = TYPE> T NAME(TYPE x) { return T(hls::NAME(weir::detail::IntegerLike<T>(x))); }
#define WEIR_OF_INTEGERS(NAME, TYPE)                                                               \
  template <class T = TYPE> T NAME(TYPE x, TYPE y) {                                               \
    return T(hls::NAME(weir::detail::IntegerLike<T>(x), weir::detail::IntegerLike<T>(y)));         \
  }

/// `WORKING` is the type that does the rounding and overflow, and the rest is the result's type.
#define WEIR_UNARY_AS(NAME, WORKING, ...)                                                          \
  template <int W, int I, bool S, ap_q_mode Q, ap_o_mode O, int N,                                 \
            class T = ap_fixed_base<W, I, S, Q, O, N>, class R = weir::detail::__VA_ARGS__>        \
  R NAME(const ap_fixed_base<W, I, S, Q, O, N> &x) {                                               \
    return weir::fixed::NAME<WORKING>(weir::fixed::Argument<T>(x));                                \
  }                                                                                                \
  template <int W, bool S, class R = weir::detail::Integer<W, S>>                                  \
  R NAME(const ap_int_base<W, S> &x) {                                                             \
    return weir::fixed::NAME<weir::fixed::Nearest<R>>(weir::fixed::Argument<R>(x));                \
  }
#define WEIR_UNARY_TO(NAME, ...)                                                                   \
  WEIR_UNARY_AS(NAME, weir::fixed::Nearest<R>, __VA_ARGS__)                                        \
  WEIR_EACH_INTEGER(WEIR_OF_INTEGER, NAME)
#define WEIR_UNARY(NAME) WEIR_UNARY_TO(NAME, Same<T>)

WEIR_UNARY(exp)
WEIR_UNARY(exp2)
WEIR_UNARY(exp10)
WEIR_UNARY(expm1)
WEIR_UNARY(log)
WEIR_UNARY(log2)
WEIR_UNARY(log10)
WEIR_UNARY(log1p)
WEIR_UNARY(logb)
WEIR_UNARY(ilogb)
WEIR_UNARY(sqrt)
WEIR_UNARY(rsqrt)
WEIR_UNARY(cbrt)
WEIR_UNARY(recip)
WEIR_UNARY(tan)
WEIR_UNARY(tanpi)
WEIR_UNARY(asinpi)
WEIR_UNARY(acospi)
WEIR_UNARY(atanpi)
WEIR_UNARY(sinh)
WEIR_UNARY(cosh)
WEIR_UNARY(tanh)
WEIR_UNARY(asinh)
WEIR_UNARY(acosh)
WEIR_UNARY(atanh)
WEIR_UNARY(erf)
WEIR_UNARY(erfc)
WEIR_UNARY(fract)
WEIR_UNARY_TO(fabs, SameModes<T>)
WEIR_UNARY_TO(sin, SameFraction<T, 2>)
WEIR_UNARY_TO(cos, SameFraction<T, 2>)
WEIR_UNARY_TO(asin, SameFraction<T, 3>)
WEIR_UNARY_TO(acos, SameFraction<T, 3>)
WEIR_UNARY_TO(sinpi, SameWidth<T, 2>)
WEIR_UNARY_TO(cospi, SameWidth<T, 2>)
WEIR_UNARY_TO(atan, SameWidth<T, 2>)

// A whole number that does not fit overflows as the argument's own type does.
WEIR_UNARY_AS(floor, R, SameModes<T>)
WEIR_UNARY_AS(ceil, R, SameModes<T>)
WEIR_UNARY_AS(trunc, R, SameModes<T>)
#define WEIR_ROUNDING(NAME)                                                                        \
  WEIR_UNARY_AS(NAME, R, SameModes<T>)                                                             \
  WEIR_EACH_INTEGER(WEIR_OF_INTEGER, NAME)
WEIR_ROUNDING(round)
WEIR_ROUNDING(rint)
WEIR_ROUNDING(nearbyint)

#define WEIR_BINARY_TO(NAME, ...)                                                                  \
  template <class A, class B, class T = weir::detail::Common<A, B>,                                \
            class R = weir::detail::__VA_ARGS__>                                                   \
  R NAME(const A &x, const B &y) {                                                                 \
    using Argument = weir::fixed::Argument<T>;                                                     \
    return weir::fixed::NAME<weir::fixed::Nearest<R>>(Argument(x), Argument(y));                   \
  }                                                                                                \
  WEIR_EACH_INTEGER(WEIR_OF_INTEGERS, NAME)
#define WEIR_BINARY(NAME) WEIR_BINARY_TO(NAME, Same<T>)

WEIR_BINARY(pow)
WEIR_BINARY(powr)
WEIR_BINARY(hypot)
WEIR_BINARY(atan2pi)
WEIR_BINARY(copysign)
WEIR_BINARY(fmax)
WEIR_BINARY(fmin)
WEIR_BINARY(fdim)
WEIR_BINARY(maxmag)
WEIR_BINARY(minmag)
WEIR_BINARY(nextafter)
WEIR_BINARY(nexttoward)
WEIR_BINARY(divide)
WEIR_BINARY(fmod)
WEIR_BINARY(remainder)
WEIR_BINARY_TO(atan2, SameWidth<T, 3>)

/// The rest take one of the library's classes as `T`.
#define WEIR_OF_CLASS(RESULT)                                                                      \
  template <class T, class Same = weir::detail::Same<T>, class R = weir::fixed::Nearest<T>,        \
            class Argument = weir::fixed::Argument<T>>                                             \
  RESULT

WEIR_OF_CLASS(weir::detail::SameModes<T>) abs(const T &x) {
  return weir::fixed::fabs<R>(Argument(x));
}
WEIR_EACH_INTEGER(WEIR_OF_INTEGER, abs)
WEIR_OF_CLASS(Same) pown(const T &x, int n) { return weir::fixed::pown<R>(Argument(x), n); }
WEIR_OF_CLASS(Same) rootn(const T &x, int n) { return weir::fixed::rootn<R>(Argument(x), n); }
WEIR_OF_CLASS(Same) fma(const T &x, const T &y, const T &z) {
  return weir::fixed::fma<R>(Argument(x), Argument(y), Argument(z));
}
WEIR_OF_CLASS(Same) remquo(const T &x, const T &y, int *quotient) {
  return weir::fixed::remquo<R>(Argument(x), Argument(y), quotient);
}
WEIR_OF_CLASS(Same) modf(const T &x, T *wholePart) {
  const Argument value = x, whole = weir::fixed::trunc<Argument>(value);
  *wholePart = whole;
  return value - whole;
}
WEIR_OF_CLASS(Same) frexp(const T &x, T *exponent) {
  int power = 0;
  const Same mantissa = weir::fixed::frexp<R>(Argument(x), &power);
  *exponent = power;
  return mantissa;
}
WEIR_OF_CLASS(Same) ldexp(const T &x, int by) { return x << by; }
WEIR_OF_CLASS(Same) scalbn(const T &x, int by) { return x << by; }
WEIR_OF_CLASS(Same) scalbln(const T &x, long by) { return x << by; }

WEIR_OF_CLASS(long) lround(const T &x) { return weir::fixed::round<long>(Argument(x)); }
WEIR_OF_CLASS(long) lrint(const T &x) { return weir::fixed::rint<long>(Argument(x)); }
WEIR_OF_CLASS(long long) llround(const T &x) { return weir::fixed::round<long long>(Argument(x)); }
WEIR_OF_CLASS(long long) llrint(const T &x) { return weir::fixed::rint<long long>(Argument(x)); }

WEIR_OF_CLASS(bool) signbit(const T &x) { return Same(x).sign(); }
WEIR_OF_CLASS(bool) any(const T &x) { return x.or_reduce(); }
WEIR_OF_CLASS(bool) all(const T &x) { return x.and_reduce(); }
WEIR_OF_CLASS(Same) bitselect(const T &x, const T &y, const T &mask) {
  return (x & ~mask) | (y & mask);
}
WEIR_OF_CLASS(bool) isgreater(const T &x, const T &y) { return x > y; }
WEIR_OF_CLASS(bool) isgreaterequal(const T &x, const T &y) { return x >= y; }
WEIR_OF_CLASS(bool) isless(const T &x, const T &y) { return x < y; }
WEIR_OF_CLASS(bool) islessequal(const T &x, const T &y) { return x <= y; }
WEIR_OF_CLASS(bool) islessgreater(const T &x, const T &y) { return x != y; }

#undef WEIR_EACH_INTEGER
#undef WEIR_OF_INTEGER
#undef WEIR_OF_INTEGERS
#undef WEIR_UNARY_AS
#undef WEIR_UNARY_TO
#undef WEIR_UNARY
#undef WEIR_ROUNDING
#undef WEIR_BINARY_TO
#undef WEIR_BINARY
#undef WEIR_OF_CLASS

} // namespace hls
