// The elementary functions in fixed point. Each takes `Argument`s and returns a `Nearest` type `R`,
// whose step and range decide how much is computed. Results outside a domain are those of Vitis.
#pragma once

#include "curves.h"

namespace weir {
namespace fixed {

/// With two bits to spare, a result is less than a step from the truth, and exact where it can be.
template <class R> constexpr int guarded = fraction<R> + 2;

template <class R, class T> R exp2(T x) { return powerOfTwo<reach<R>, guarded<R>>(x); }
template <class R, class T> R exp(T x) { return power<Log2E, reach<R>, guarded<R>>(x); }
template <class R, class T> R exp10(T x) { return power<Log2Ten, reach<R>, guarded<R>>(x); }
template <class R, class T> R expm1(T x) { return power<Log2E, reach<R> + 1, guarded<R>>(x) - 1; }

template <class R, class T> R log2(T x) {
  return x > 0 ? R(binaryLogarithm<guarded<R>>(x)) : lowest<R>();
}
template <class R, class T> R log(T x) {
  return x > 0 ? R(naturalLogarithm<guarded<R>>(x)) : lowest<R>();
}
template <class R, class T> R log10(T x) {
  return x > 0 ? R(times<Log10Two, guarded<R>>(binaryLogarithm<guarded<R>>(x))) : lowest<R>();
}
template <class R, class T> R log1p(T x) { return fixed::log<R>(x + Signed<2, 0>(1)); }

template <class R, class T> R sqrt(T x) { return x < 0 ? R(0) : R(rootBelow<fraction<R> + 1>(x)); }
template <class R, class T> R rsqrt(T x) {
  return x > 0 ? R(inverseRoot<reach<R>, guarded<R>>(x)) : R(0);
}
template <class R, class T> R hypot(T x, T y) {
  return rootBelow<fraction<R> + 1>(Unsigned<2 * whole<T>, 2 * fraction<T>>(x * x + y * y));
}

/// The logarithm from which a power of `x` can be had to the precision of `R`, if the exponent is
/// at most 2^Growth.
template <class R, int Growth, class T> auto logarithmFor(T x) {
  return binaryLogarithm<reach<R> + guarded<R> + Growth>(x);
}
template <class R, class T> R signedPowerOfTwo(bool negative, T x) {
  return negatedIf(negative, powerOfTwo<reach<R>, guarded<R> + 1>(x));
}

template <class R, class T> R cbrt(T x) {
  const auto third = times<OneThird, reach<R> + guarded<R>>(logarithmFor<R, 0>(x));
  return x == 0 ? R(0) : signedPowerOfTwo<R>(x.sign(), third);
}
template <class R, class T, class Y> R pow(T x, Y y) {
  const R general =
      signedPowerOfTwo<R>(x.sign() && fixed::isOdd(y), y * logarithmFor<R, reach<Y>>(x));
  const R ofZero = y == 0 ? R(1) : y > 0 ? R(0) : highest<R>();
  return x == 0 ? ofZero : x < 0 && !fixed::isWhole(y) ? R(0) : general;
}
template <class R, class T> R powr(T x, T y) { return x < 0 ? R(0) : fixed::pow<R>(x, y); }
template <class R, class T> R pown(T x, int n) { return fixed::pow<R>(x, Signed<32, 0>(n)); }
template <class R, class T> R rootn(T x, int n) {
  const R general = signedPowerOfTwo<R>(x.sign(), logarithmFor<R, 0>(x) / (n == 0 ? 1 : n));
  return n == 0 || (x < 0 && n % 2 == 0) ? R(0) : x != 0 ? general : n > 0 ? R(0) : highest<R>();
}

template <class R, class T> R sinpi(T x) { return sineOfRightAngles<guarded<R>>(timesTwoTo<1>(x)); }
template <class R, class T> R cospi(T x) {
  return sineOfRightAngles<guarded<R>>(timesTwoTo<1>(x) + 1);
}
template <class R, class T> R sin(T x) {
  return fixed::sinpi<R>(timesTwoTo<-1>(times<TwoOverPi, guarded<R> + 2>(x)));
}
template <class R, class T> R cos(T x) {
  return fixed::cospi<R>(timesTwoTo<-1>(times<TwoOverPi, guarded<R> + 2>(x)));
}

/// Near its poles the tangent magnifies an error by its own square.
template <class R> constexpr int guardedForTangent = guarded<R> + 2 * reach<R> + 2;
template <class R, class T> R tanpi(T x) {
  const auto sine = sineOfRightAngles<guardedForTangent<R>>(timesTwoTo<1>(x));
  const auto cosine = sineOfRightAngles<guardedForTangent<R>>(timesTwoTo<1>(x) + 1);
  return negatedIf(sine.sign() != cosine.sign(), quotient<reach<R>, guarded<R>>(sine, cosine));
}
template <class R, class T> R tan(T x) {
  return fixed::tanpi<R>(timesTwoTo<-1>(times<TwoOverPi, guardedForTangent<R> + 1>(x)));
}

/// The angle whose sine, or else cosine, is `x` clamped to [-1, 1].
template <int F, class T> auto angleOfLeg(T x, bool isSine) {
  using Side = Signed<2, larger<F + 1, fraction<T>>>;
  const Signed<2, fraction<T>> leg = x > 1 ? T(1) : x < -1 ? T(-1) : x;
  const Side other = rootBelow<F + 1>(Unsigned<1, 2 * fraction<T>>(1 - leg * leg));
  return angleOf<F + 1>(isSine ? Side(leg) : other, isSine ? other : Side(leg));
}
template <class R, class T> R asin(T x) { return angleOfLeg<guarded<R>>(x, true); }
template <class R, class T> R acos(T x) { return angleOfLeg<guarded<R>>(x, false); }
template <class R, class T> R atan2(T y, T x) { return angleOf<guarded<R> + 1>(y, x); }
template <class R, class T> R atan(T x) { return fixed::atan2<R>(x, T(1)); }

template <class R, class T> R overPi(T angle) {
  return timesTwoTo<-1>(times<TwoOverPi, guarded<R>>(angle));
}
template <class R, class T> R asinpi(T x) { return overPi<R>(angleOfLeg<guarded<R>>(x, true)); }
template <class R, class T> R acospi(T x) { return overPi<R>(angleOfLeg<guarded<R>>(x, false)); }
template <class R, class T> R atan2pi(T y, T x) { return overPi<R>(angleOf<guarded<R>>(y, x)); }
template <class R, class T> R atanpi(T x) { return fixed::atan2pi<R>(x, T(1)); }

template <class R, class T> auto halfExponential(T x) {
  return timesTwoTo<-1>(power<Log2E, reach<R> + 2, guarded<R>>(x));
}
template <class R, class T> R sinh(T x) { return halfExponential<R>(x) - halfExponential<R>(-x); }
template <class R, class T> R cosh(T x) { return halfExponential<R>(x) + halfExponential<R>(-x); }
template <class R, class T> R tanh(T x) { return hyperbolicTangent<guarded<R>>(x); }

template <class R, class T> R asinh(T x) {
  const auto sum = fixed::magnitude(x) + rootBelow<guarded<R> + 1>(x * x + Signed<2, 0>(1));
  return negatedIf(x.sign(), naturalLogarithm<guarded<R> + 1>(sum));
}
template <class R, class T> R acosh(T x) {
  const auto sum = x + rootBelow<guarded<R> + 1>(x * x - Signed<2, 0>(1));
  return x < 1 ? R(0) : R(naturalLogarithm<guarded<R> + 1>(sum));
}
template <class R, class T> R atanh(T x) {
  const Signed<2, 0> one = 1;
  const auto twice = binaryLogarithm<guarded<R>>(one + x) - binaryLogarithm<guarded<R>>(one - x);
  return x >= 1    ? highest<R>()
         : x <= -1 ? lowest<R>()
                   : R(timesTwoTo<-1>(times<Ln2, guarded<R>>(twice)));
}

template <class R, class T> R erf(T x) { return errorFunction<guarded<R>>(x); }
template <class R, class T> R erfc(T x) { return 1 - errorFunction<guarded<R>>(x); }

} // namespace fixed
} // namespace weir
