// Taking IEEE 754 numbers apart, and rounding them together again, to nearest with ties to even.
#pragma once

#include "logic.h"

namespace weir {
namespace arith {

/// A binary16, binary32 or binary64 number, taken apart.
template <int W> struct Ieee {
  static constexpr int e = W == 16 ? 5 : W == 32 ? 8 : 11, m = W - 1 - e;
  static constexpr int bias = (1 << (e - 1)) - 1, infinite = (1 << e) - 1;
  /// Signed, and wide enough for the exponent of any product or quotient.
  using Exponent = Bits<e + 2>;

  Bits<W> word;

  bool sign() const { return bit<W - 1>(word); }
  Bits<W - 1> magnitude() const { return Bits<W - 1>(word); }
  bool isTiny() const { return arith::isZero(field<m, e>(word)); }
  bool isSpecial() const { return field<m, e>(word) == Bits<e>(infinite); }
  bool isZero() const { return isTiny() & arith::isZero(Bits<m>(word)); }
  bool isNan() const { return isSpecial() & !arith::isZero(Bits<m>(word)); }

  /// With the hidden bit.
  Bits<m + 1> significand() const { return join(Bits<1>(!isTiny()), Bits<m>(word)); }
  /// Biased, and 1 for a subnormal number.
  Bits<e> exponent() const {
    return join(field<m + 1, e - 1>(word), Bits<1>(bit<m>(word) | isTiny()));
  }

  /// The same two with the leading one at the top, unless the number is zero.
  Bits<m + 1> normalSignificand() const { return shiftLeft(significand(), zeros()); }
  Exponent normalExponent() const { return Exponent(exponent()) - Exponent(zeros()); }
  auto zeros() const { return countZeros<widthOf(m)>(significand()); }
};

/// Rounds a significand whose top bit is the hidden one, or is clear for a subnormal result.
/// A carry runs on into the exponent, and from the largest number to infinity.
template <int W, int N> Bits<W - 1> round(Bits<Ieee<W>::e> exponent, Bits<N> a) {
  using F = Ieee<W>;
  Bits<F::m + 3> kept = topSticky<F::m + 3>(a);
  bool up = bit<1>(kept) & (bit<0>(kept) | bit<2>(kept));
  return join(choose(bit<N - 1>(a), exponent, Bits<F::e>(0)), field<2, F::m>(kept)) +
         Bits<W - 1>(up);
}

/// Adds the sign. If `special`, the result is infinity, or NaN if `nan` too.
template <int W> Bits<W> pack(bool sign, Bits<W - 1> finite, bool special, bool nan) {
  using F = Ieee<W>;
  Bits<W - 1> other = join(join(Bits<F::e>(F::infinite), Bits<1>(nan)), Bits<F::m - 1>(0));
  return join(Bits<1>(sign & !nan), choose(special, other, finite));
}

/// A result that may overflow or underflow. `exponent` is that of the top bit of `a`, and a left
/// shift by `zeros` would bring the leading one into the top two places.
template <int W, int X, int N>
Bits<W> scaleAndPack(bool sign, Bits<X> exponent, Bits<N> a, Bits<X> zeros, bool special,
                     bool nan) {
  using F = Ieee<W>;
  Bits<X> one = Bits<X>(1), normal = exponent - zeros;
  bool tiny = detail::less<X, true>(normal, Bits<X>(2));
  Bits<X> reach = Bits<X>(N - F::m - 2);
  Bits<F::m + 4> window = shiftRightSticky<F::m + 4>(
      join(a, Bits<2>(0)), choose(tiny, reach + one - exponent, reach - zeros));

  bool lower = !bit<F::m + 3>(window) & !tiny;
  bool overflow = detail::less<X, true>(Bits<X>(F::infinite), normal) |
                  ((normal == Bits<X>(F::infinite)) & !lower);
  Bits<F::e> stored = Bits<F::e>(choose(tiny, one, choose(lower, normal - one, normal)));
  return pack<W>(sign, round<W>(stored, choose(lower, window << 1, window)), special | overflow,
                 nan);
}

} // namespace arith
} // namespace weir
