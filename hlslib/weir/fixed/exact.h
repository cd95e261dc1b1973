// The fixed-point functions that need no approximation. As in elementary.h, each takes `Argument`s
// and returns an `R`.
#pragma once

#include "working.h"

namespace weir {
namespace fixed {

template <ap_q_mode Q, class T> ap_fixed<whole<T> + 1, whole<T> + 1, Q> roundedWhole(T x) {
  return x;
}
template <class R, class T> R floor(T x) { return roundedWhole<AP_TRN>(x); }
template <class R, class T> R ceil(T x) { return -roundedWhole<AP_TRN>(-x); }
template <class R, class T> R trunc(T x) { return roundedWhole<AP_TRN_ZERO>(x); }
template <class R, class T> R round(T x) { return roundedWhole<AP_RND_INF>(x); }
template <class R, class T> R rint(T x) { return roundedWhole<AP_RND_CONV>(x); }
template <class R, class T> R nearbyint(T x) { return fixed::rint<R>(x); }
template <class R, class T> R fract(T x) { return x - roundedWhole<AP_TRN>(x); }

template <class R, class T> R fabs(T x) { return fixed::magnitude(x); }
template <class R, class T> R copysign(T x, T y) { return negatedIf(x.sign() != y.sign(), x); }
template <class R, class T> R fmax(T x, T y) { return x < y ? y : x; }
template <class R, class T> R fmin(T x, T y) { return y < x ? y : x; }
template <class R, class T> R fdim(T x, T y) { return y < x ? R(x - y) : R(0); }
template <class R, class T> R maxmag(T x, T y) {
  return fixed::magnitude(x) < fixed::magnitude(y) ? y : x;
}
template <class R, class T> R minmag(T x, T y) {
  return fixed::magnitude(y) < fixed::magnitude(x) ? y : x;
}

template <class R, class T> R nextafter(T x, T y) {
  return x + timesTwoTo<whole<R> - R::width>(Signed<2, 0>(int(x < y) - int(y < x)));
}
template <class R, class T> R nexttoward(T x, T y) { return fixed::nextafter<R>(x, y); }

template <class R, class T> R fma(T x, T y, T z) { return x * y + z; }

/// Toward zero. Like the remainders, it gives zero for a zero divisor.
template <class R, class T> R divide(T x, T y) { return y == 0 ? R(0) : R(x / y); }
template <class R, class T> R recip(T x) {
  return x == 0 ? R(0) : R(Signed<2, fraction<T>>(1) / x);
}

template <class R, class T> R fmod(T x, T y) {
  using Steps = ap_int<T::width>;
  return y == 0 ? T(0) : T(FromBits(), (Steps(FromBits(), x.V) % Steps(FromBits(), y.V)).V);
}

template <class R, class T> R remquo(T x, T y, int *quotientOut) {
  using Steps = ap_uint<T::width>;
  const Steps a(FromBits(), fixed::magnitude(x).V),
      b(FromBits(), y == 0 ? Steps(1).V : fixed::magnitude(y).V);
  const Steps below = a / b, rest = a % b;
  const bool up = ap_uint<T::width + 1>(rest) * 2 + below[0] > b;
  *quotientOut = y == 0 ? 0 : negatedIf(x.sign() != y.sign(), below + up).to_int();
  return T(FromBits(), arith::negateIf(x.sign(), up ? rest.V - b.V : rest.V));
}
template <class R, class T> R remainder(T x, T y) {
  int unused = 0;
  return fixed::remquo<R>(x, y, &unused);
}

template <class R, class T> R logb(T x) {
  return x == 0 ? lowest<R>() : R(Normalized<T>(x).exponent);
}
template <class R, class T> R ilogb(T x) { return fixed::logb<R>(x); }

template <class R, class T> R frexp(T x, int *exponent) {
  const Normalized<T> parts(x);
  *exponent = x == 0 ? 0 : parts.exponent.to_int() + 1;
  return negatedIf(x.sign(), Unsigned<1, fraction<R>>(timesTwoTo<-1>(parts.mantissa)));
}

} // namespace fixed
} // namespace weir
