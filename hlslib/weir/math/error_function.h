// The error function and its complement.
#pragma once

#include "../fixed/curves.h"
#include "exponential.h"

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

/// exp(x^2) * erfc(x) at x = 2^Span - t. Its equation is stable only from large x down.
template <int Span> struct ScaledComplement {
  using Quad = fixed::Quad;
  static constexpr int start = 1 << Span;

  /// By the asymptotic series.
  static constexpr Quad value() {
    Quad sum = 0, term = fixed::exactly<fixed::TwoOverRootPi> / (2 * start);
    for (int k = 1; k < 60; term *= Quad(-k) / (2 * start * start), k += 2)
      sum += term;
    return sum;
  }
  static constexpr Quad slope() {
    return fixed::exactly<fixed::TwoOverRootPi> - 2 * start * value();
  }
  static constexpr Quad coefficient(int k, Quad t, const Quad *a) {
    return 2 * ((t - start) * a[k - 1] + a[k - 2]) / k;
  }
};

template <class Real, class A = Operand<Real>> Real erfc(Real x) {
  // From 2^span on, the result underflows.
  constexpr int p = A::precision, span = A::width == 32 ? 4 : 5, fine = p + span + 1;
  const auto size = A(x).value().withSign(false);
  const Bits<span + p> rest =
      arith::choose(size.exponent >= span, Bits<span + p>(0), ~size.template fixed<span, p>());
  const fixed::Unsigned<1, fine> scaled = fixed::piecewise<ScaledComplement<span>, fine, span>(
      fixed::Unsigned<span, p>(detail::FromBits(), rest));
  const Extended<p> tail =
      exponential<p>(-multiply<p + 11>(size, size)) * normalized<p>(false, 0, scaled.V);
  return rounded<Real>(choose(A(x).sign(), Extended<p>::power(1) - tail, tail), false,
                       A(x).isNan());
}

} // namespace math
} // namespace weir
