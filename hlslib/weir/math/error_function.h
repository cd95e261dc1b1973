// The error function.
#pragma once

#include "../fixed/curves.h"

namespace weir {
namespace math {

struct ErrorSeries {
  static constexpr Huge denominator(int k) { return factorial(k) * (2 * k + 1); }
};

/// The table is in fixed point, so small arguments need the series to keep their precision.
template <class Real, class A = Operand<Real>> Real erf(Real x) {
  constexpr int p = A::precision;
  const Extended<p> size = A(x).template value<p>().withSign(false);
  const Extended<p> slope{false, 0, Bits<p>(fixed::constant<fixed::TwoOverRootPi, p - 1>().V)};
  const Extended<p> small = size * sumSeries<ErrorSeries, 6>(-(size * size)) * slope;

  const Bits<p + 6> place =
      arith::choose(size.exponent >= 3, ~Bits<p + 6>(0), size.template fixed<3, p + 3>());
  const fixed::Unsigned<1, p + 2> large =
      fixed::errorFunction<p>(fixed::Unsigned<3, p + 3>(detail::FromBits(), place));
  return rounded<Real>(
      choose(size.exponent < -3, small, normalized<p>(false, 0, large.V)).withSign(A(x).sign()),
      false, A(x).isNan());
}

} // namespace math
} // namespace weir
