// The working numbers of the fixed-point functions, and the exact operations on them.
#pragma once

#include "../arith/integer.h"
#include "../detail/limits.h"

namespace weir {
namespace fixed {

using arith::widthOf;
using detail::Bits;
using detail::FromBits;
using detail::larger;
using detail::smaller;

template <int I, int F> using Signed = ap_fixed<I + F, I>;
template <int I, int F> using Unsigned = ap_ufixed<I + F, I>;
template <int I, int F> using Clamped = ap_ufixed<I + F, I, AP_TRN, AP_SAT>;

template <class T> constexpr int whole = T::ApFormat::whole;
/// Never negative.
template <class T> constexpr int fraction = larger<T::ApFormat::fraction, 0>;
/// No number of type `T` exceeds 2^reach in magnitude. At least 1.
template <class T> constexpr int reach = larger<whole<T> - T::ApFormat::isSigned, 1>;

/// What a function takes in place of a `T`, so that it need not think of odd formats.
template <class T> using Argument = Signed<reach<T> + 1, fraction<T>>;
/// What a function returns in place of a `T`.
template <class T, class F = detail::ClassFormat<T>>
using Nearest = ap_fixed_base<F::width, F::whole, F::isSigned, AP_RND, AP_SAT>;

template <class R> R lowest() { return hls::numeric_limits<R>::min(); }
template <class R> R highest() { return hls::numeric_limits<R>::max(); }

/// Moves the point, which takes no logic.
template <int By, class T> auto timesTwoTo(T x) {
  return ap_fixed_base<T::width, whole<T> + By, T::sign_flag>(FromBits(), x.V);
}

template <class T> ap_ufixed<T::width, whole<T>> magnitude(T x) {
  return {FromBits(), arith::negateIf(x.sign(), x.V)};
}

template <class T> auto negatedIf(bool negate, T x) {
  using Result = decltype(-x);
  return Result(FromBits(), arith::negateIf(negate, Result(x).V));
}

template <class T> bool isWhole(T x) { return x == Signed<whole<T>, 0>(x); }
template <class T> bool isOdd(T x) { return Unsigned<1, 0>(x).to_bool(); }

/// A magnitude other than zero as `mantissa * 2^exponent`.
template <class T> struct Normalized {
  static constexpr int countBits = widthOf(T::width - 1);
  Unsigned<1, T::width - 1> mantissa;
  Signed<widthOf(larger<whole<T>, fraction<T>>) + 1, 0> exponent;

  explicit Normalized(T x) {
    const Bits<T::width> size = fixed::magnitude(x).V;
    const Bits<countBits> zeros = arith::countZeros<countBits>(size);
    mantissa.V = arith::shiftLeft(size, zeros);
    exponent = whole<T> - 1 - int(zeros);
  }
};

/// `|a / b|`, rounded down and clamped. Unlike `/`, it spends no stages on digits above 2^I.
template <int I, int F, class A, class B> Unsigned<I, F> quotient(A a, B b) {
  using Both = Unsigned<larger<whole<A>, whole<B>>, larger<fraction<A>, fraction<B>>>;
  constexpr int w = Both::width, digits = I + F;
  const Bits<w + digits> dividend = Bits<w + digits>(Both(fixed::magnitude(a)).V) << F;
  const Bits<w> rest = arith::field<digits, w>(dividend), divisor = Both(fixed::magnitude(b)).V;
  const auto division =
      arith::LongDivision<digits, w, w>::run(rest, Bits<digits>(dividend), divisor);
  return {FromBits(), arith::choose(rest < divisor, division.digits, ~Bits<digits>(0))};
}

/// The square root of a number that is not negative, rounded down.
template <int F, class T, int I = (reach<T> + 1) / 2> Unsigned<I, F> rootBelow(T x) {
  return {FromBits(), arith::integerRoot<I + F>(Unsigned<2 * I, 2 * F>(x).V).digits};
}

} // namespace fixed
} // namespace weir
