// Smooth functions as a table of Taylor polynomials, one for each segment of the domain. The
// compiler works out the table, the degree and each multiplier's width from the precision asked.
#pragma once

#include "../math/series.h"
#include "working.h"

namespace weir {
namespace fixed {

/// Used only in constant expressions.
#ifdef __SIZEOF_FLOAT128__
__extension__ typedef __float128 Quad;
#else
using Quad = long double;
#endif

/// The most fraction bits for which tables and constants are right.
constexpr int finestFraction = 96;

constexpr math::Huge nearestInteger(Quad x) {
  return x < 0 ? 0 - math::Huge(Quad(0.5) - x) : math::Huge(x + Quad(0.5));
}

/// The Taylor coefficients of `Function` at the middle of each segment of [0, 2^Span), in units of
/// 2^-F and for an offset that runs from -1 to 1 over the segment.
///
/// A `Function` states a differential equation: its `value()` and `slope()` at zero, and from the
/// second on each `coefficient(k, x, lower)` at `x`. Each segment's series then starts the next.
template <class Function, int Span, int F> struct Segments {
  static constexpr int indexBits = larger<6, Span + 3>, count = 1 << indexBits;
  /// A term gains six bits on a unit domain, and three on a wider one.
  static constexpr int terms = (F + 8) / (Span == 0 ? 6 : 3) + 2;

  Quad at[count][terms] = {};
  /// The signed bits that the terms from the k-th on need together, or 0 if they do not matter.
  int width[terms + 1] = {};

  constexpr Segments() {
    const Quad radius = Quad(1 << Span) / (2 * count), unit = detail::powerOfTwo<Quad>(F);
    Quad series[terms] = {Function::value(), Function::slope()}, bound[terms] = {};
    expand(series, 0);
    for (int i = 0; i < count; ++i) {
      advance(series, i == 0 ? radius : 2 * radius);
      expand(series, (2 * i + 1) * radius);
      Quad scale = unit, tail = 0;
      for (int k = 0; k < terms; ++k, scale *= radius)
        at[i][k] = series[k] * scale;
      for (int k = terms - 1; k >= 0; --k) {
        tail += at[i][k] < 0 ? -at[i][k] : at[i][k];
        bound[k] = bound[k] < tail ? tail : bound[k];
      }
    }
    // The margin is for the errors of rounding.
    for (int k = 0; k < terms && bound[k] >= 1; ++k)
      width[k] = math::floorLog2(math::Huge(bound[k] * Quad(1.01) + 4)) + 2;
  }

private:
  static constexpr void expand(Quad *series, Quad x) {
    for (int k = 2; k < terms; ++k)
      series[k] = Function::coefficient(k, x, series);
  }

  static constexpr void advance(Quad *series, Quad by) {
    Quad value = 0, slope = 0;
    for (int k = terms - 1; k >= 0; --k) {
      slope = slope * by + value;
      value = value * by + series[k];
    }
    series[0] = value;
    series[1] = slope;
  }
};

template <class S> constexpr S segments = S();

/// Horner's rule from coefficient `K` on.
template <class S, int K, int W = segments<S>.width[K], int Rest = segments<S>.width[K + 1]>
struct Polynomial {
  /// Half a unit makes up for the truncation of the product.
  static constexpr math::Huge at(int i) {
    return nearestInteger(segments<S>.at[i][K] + Quad(Rest == 0 ? 0 : 0.5));
  }
  static Signed<W, 0> coefficient(unsigned index) {
    return {FromBits(), math::lookUp<Polynomial, S::count, W, math::tableFraction>(index)};
  }

  template <int N, int More = Rest>
  static detail::If<More == 0, Signed<W, 0>> sum(unsigned index, ap_fixed<N, 1>) {
    return coefficient(index);
  }
  template <int N, int More = Rest>
  static detail::If<More != 0, Signed<W, 0>> sum(unsigned index, ap_fixed<N, 1> offset) {
    const ap_fixed<smaller<N, Rest + 1>, 1> leading = offset;
    return coefficient(index) + Signed<W, 0>(leading * Polynomial<S, K + 1>::sum(index, offset));
  }
};

/// `Function` at `x` modulo 2^Span, to within 2^-Precision.
template <class Function, int Precision, int Span = 0, class T> auto piecewise(T x) {
  constexpr int wanted = smaller<Precision, finestFraction>;
  constexpr int guarded = wanted + 2 + widthOf(wanted / 6 + 1);
  using S = Segments<Function, Span, guarded>;
  constexpr int offsetBits = larger<Span + smaller<fraction<T>, wanted + 3> - S::indexBits, 1>;
  const auto place = ap_ufixed<S::indexBits + offsetBits, Span>(x).V;
  const ap_fixed<offsetBits, 1> offset(FromBits(), Bits<offsetBits>(place) ^
                                                       Bits<offsetBits>(1) << (offsetBits - 1));
  return timesTwoTo<-guarded>(Polynomial<S, 0>::sum(unsigned(place >> offsetBits), offset));
}

} // namespace fixed
} // namespace weir
