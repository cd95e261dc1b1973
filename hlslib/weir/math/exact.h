// The functions whose results are exact, or correctly rounded.
#pragma once

#include "../arith/operators.h"
#include "extended.h"

namespace weir {
namespace math {

template <class Real, class A = Operand<Real>> Real copysign(Real size, Real sign) {
  return A::fromBits(join(Bits<1>(A(sign).sign()), A(size).magnitude()));
}

template <class Real, class A = Operand<Real>> Real fmin(Real x, Real y) {
  return A::fromBits(floatMinimum<A::width>(A(x).word, A(y).word));
}

template <class Real> Real fmax(Real x, Real y) { return -math::fmin(-x, -y); }

template <class Real> Real fdim(Real x, Real y) { return x <= y ? Real(0) : x - y; }

/// Rounds to a whole number. `grows(negative, odd, half, rest)` says whether the magnitude goes up.
template <class Real, class Rule, class A = Operand<Real>> Real whole(Real x, Rule grows) {
  using Size = Bits<A::width - 1>;
  A a = x;
  bool small = a.unbiased() < 0;
  Size fraction = detail::shiftRight<A::width - 1, false>(Size(~Bits<A::m>(0)), a.unbiased());
  Size unit = fraction << 1 ^ fraction ^ Size(1), half = unit >> 1;
  bool up = small ? grows(a.sign(), false, a.unbiased() == -1,
                          !a.isZero() && !(a.magnitude() == A(Real(0.5)).magnitude()))
                  : grows(a.sign(), !isZero(Size(a.significand()) & unit),
                          !isZero(a.magnitude() & half), !isZero(a.magnitude() & fraction >> 1));
  Size size = small ? (up ? A(1).magnitude() : Size(0))
                    : (up ? (a.magnitude() | fraction) + Size(1) : a.magnitude() & ~fraction);
  return A::fromBits(join(Bits<1>(a.sign()), size));
}

template <class Real> Real trunc(Real x) {
  return whole(x, [](bool, bool, bool, bool) { return false; });
}
template <class Real> Real floor(Real x) {
  return whole(
      x, [](bool negative, bool, bool half, bool rest) { return negative && (half || rest); });
}
template <class Real> Real ceil(Real x) { return -math::floor(-x); }
template <class Real> Real round(Real x) {
  return whole(x, [](bool, bool, bool half, bool) { return half; });
}
template <class Real> Real rint(Real x) {
  return whole(x, [](bool, bool odd, bool half, bool rest) { return half && (odd || rest); });
}

template <class Real, class A = Operand<Real>> Real modf(Real x, Real *wholePart) {
  *wholePart = math::trunc(x);
  return math::copysign(A(x).isInfinite() ? Real(0) : x - *wholePart, x);
}

template <class Real, class A = Operand<Real>> Real ldexp(Real x, int by) {
  A a = x;
  by = by < -4096 ? -4096 : by > 4096 ? 4096 : by;
  return rounded<Real>(a.template value<A::digits + 3>().scaled(by), a.isSpecial(), a.isNan());
}

template <class Real, class A = Operand<Real>> Real frexp(Real x, int *exponent) {
  A a = x;
  bool plain = !a.isZero() && !a.isSpecial();
  *exponent = plain ? a.value().exponent + 1 : 0;
  return plain ? A::fromBits(join(join(Bits<1>(a.sign()), Bits<A::e>(A::bias - 1)),
                                  Bits<A::m>(a.normalSignificand())))
               : x;
}

template <class Real, class A = Operand<Real>> int ilogb(Real x) {
  A a = x;
  return a.isInfinite()            ? __INT_MAX__
         : a.isZero() || a.isNan() ? -__INT_MAX__ - 1
                                   : a.value().exponent;
}

template <class Real, class A = Operand<Real>> Real logb(Real x) {
  A a = x;
  return a.isSpecial() ? math::copysign(x, Real(1))
         : a.isZero()  ? -Real(__builtin_inf())
                       : Real(a.value().exponent);
}

template <class Real, class A = Operand<Real>> Real nextafter(Real x, Real y) {
  using Word = Bits<A::width>;
  A a = x, b = y;
  Word next = a.isZero() ? join(Bits<1>(b.sign()), Bits<A::width - 1>(1))
                         : addOrSubtract(a.word, Word(1), (x < y) == a.sign());
  return a.isNan() ? x : b.isNan() || x == y ? y : A::fromBits(next);
}

template <class Real, class A = Operand<Real>> Real fma(Real x, Real y, Real z) {
  constexpr int p = 2 * A::digits + 1;
  A a = x, b = y, c = z;
  Extended<p> product = multiply<p>(a.value(), b.value()), sum = product + c.template value<p>();
  bool large = a.isSpecial() | b.isSpecial(), opposed = product.sign != c.sign();
  sum.sign = large           ? product.sign
             : c.isSpecial() ? c.sign()
                             : sum.sign && !(opposed && isZero(sum.significand));
  return rounded<Real>(sum, large | c.isSpecial(),
                       a.isNan() | b.isNan() | c.isNan() |
                           (large && (a.isZero() || b.isZero() || (opposed && c.isSpecial()))));
}

/// Takes a trip of a loop for each power of two by which `x` exceeds `y`.
template <class Real, class A = Operand<Real>> Real fmod(Real x, Real y) {
  using Rest = Bits<A::digits + 1>;
  A a = x, b = y;
  bool nan = a.isSpecial() | b.isNan() | b.isZero(), below = a.magnitude() < b.magnitude();
  Rest rest = Rest(a.normalSignificand()), divisor = Rest(b.normalSignificand());
  for (int left = nan || below ? -1 : a.value().exponent - b.value().exponent; left >= 0; --left)
    rest = (rest < divisor ? rest : rest - divisor) << 1;
  Real result =
      rounded<Real>(normalized<A::digits + 3>(a.sign(), b.value().exponent, rest), false, nan);
  return below && !nan ? x : result;
}

} // namespace math
} // namespace weir
