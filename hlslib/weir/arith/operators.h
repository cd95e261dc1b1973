// The operators that weir splices into the RTL in place of floating-point operations and division.
// Floats are W-bit patterns. Results are correctly rounded, with subnormals; there is one NaN.
#pragma once

#include "exact.h"
#include "ieee.h"
#include "integer.h"

namespace weir {
namespace arith {

template <int W> Bits<W> floatAdd(Bits<W> left, Bits<W> right) {
  using F = Ieee<W>;
  F a{left}, b{right};
  bool swap = a.magnitude() < b.magnitude(), subtract = a.sign() != b.sign();
  Bits<F::e> distance = choose(swap, b.exponent() - a.exponent(), a.exponent() - b.exponent());
  Bits<F::e> exponent = choose(swap, b.exponent(), a.exponent());
  Bits<F::m + 4> big = join(choose(swap, b.significand(), a.significand()), Bits<3>(0));
  Bits<F::m + 4> small = join(choose(swap, a.significand(), b.significand()), Bits<3>(0));

  using Sum = Bits<F::m + 5>;
  Sum sum = addOrSubtract(Sum(big), Sum(shiftRightSticky<F::m + 4>(small, distance)), subtract);
  // An extra one stops the count where the exponent would fall below that of subnormals.
  auto zeros = countZeros<widthOf(F::m + 4)>(sum | shiftRight(Sum(1) << (F::m + 4), exponent));
  Bits<W - 1> finite =
      round<W>(exponent + Bits<F::e>(1) - Bits<F::e>(zeros), shiftLeft(sum, zeros));

  bool cancels = subtract & (a.magnitude() == b.magnitude());
  bool overflow = bit<F::m + 4>(sum) & (exponent == Bits<F::e>(F::infinite - 1));
  return pack<W>((a.sign() ^ (swap & subtract)) & !cancels, finite,
                 a.isSpecial() | b.isSpecial() | overflow,
                 a.isNan() | b.isNan() | (cancels & a.isSpecial()));
}

/// Smaller with a constant on the right than on the left.
template <int W> Bits<W> floatMultiply(Bits<W> left, Bits<W> right) {
  using F = Ieee<W>;
  using Exponent = typename F::Exponent;
  using Product = Bits<2 * F::m + 2>;
  F a{left}, b{right};
  // Two subnormal factors underflow whatever their leading zeros, so one count serves both.
  auto zeros = countZeros<F::e + 2>(choose(b.isTiny(), b.significand(), a.significand()));
  return scaleAndPack<W>(
      a.sign() != b.sign(),
      Exponent(a.exponent()) + (Exponent(b.exponent()) - Exponent(F::bias - 1)),
      Product(a.significand()) * Product(b.significand()), zeros, a.isSpecial() | b.isSpecial(),
      a.isNan() | b.isNan() | (a.isSpecial() & b.isZero()) | (b.isSpecial() & a.isZero()));
}

/// `Step` is as for `Division`, here and in the root.
template <int W, int Step = 0> Bits<W> floatDivide(Bits<W> left, Bits<W> right) {
  using F = Ieee<W>;
  using Exponent = typename F::Exponent;
  F a{left}, b{right};
  Bits<F::m + 1> dividend = a.normalSignificand();
  constexpr int digits = wholeSteps(F::m + 3, Step);
  auto quotient = Division<digits, F::m, F::m + 1, Step>::run(
      dividend >> 1, join(Bits<1>(dividend), Bits<digits - 1>(0)), b.normalSignificand());
  // The lowest exponent shifts every digit out.
  Exponent exponent = choose(a.isZero() | b.isSpecial(), Exponent(-F::bias),
                             a.normalExponent() - (b.normalExponent() - Exponent(F::bias)));
  return scaleAndPack<W>(
      a.sign() != b.sign(), exponent, join(quotient.digits, Bits<1>(!isZero(quotient.rest))),
      Exponent(0), a.isSpecial() | b.isZero() | b.isNan(),
      a.isNan() | b.isNan() | (a.isZero() & b.isZero()) | (a.isSpecial() & b.isSpecial()));
}

template <int W, int Step = 0> Bits<W> floatRoot(Bits<W> operand) {
  using F = Ieee<W>;
  F a{operand};
  typename F::Exponent doubled = a.normalExponent() + typename F::Exponent(F::bias);
  Bits<F::m + 2> significand = Bits<F::m + 2>(a.normalSignificand());
  constexpr int digits = wholeSteps(F::m + 2, Step);
  Bits<digits> root = Root<digits, Step>::run(field<F::m + 2, digits>(
      join(choose(bit<0>(doubled), significand << 1, significand), Bits<digits>(0))));
  // A root is never halfway between two numbers, so the remainder does not matter.
  Bits<W - 1> finite = round<W>(field<1, F::e>(doubled), join(root, Bits<1>(1)));
  bool nan = a.isNan() | (a.sign() & !a.isZero());
  return pack<W>(a.sign(), finite, a.isSpecial() | nan, nan);
}

/// Orders numbers that are not NaN, with -0 before +0. For equal ones it may say either.
template <int W> bool precedes(Ieee<W> a, Ieee<W> b) {
  return a.sign() != b.sign() ? a.sign() : (a.magnitude() < b.magnitude()) != a.sign();
}

/// Bit 0 is `left < right`, and bit 1 `left == right`.
template <int W> Bits<2> floatCompare(Bits<W> left, Bits<W> right) {
  Ieee<W> a{left}, b{right};
  bool ordered = !a.isNan() & !b.isNan(), same = (left == right) | (a.isZero() & b.isZero());
  return join(Bits<1>(ordered & same), Bits<1>(ordered & !same & precedes(a, b)));
}

/// As `fmin`: a NaN loses to a number.
template <int W> Bits<W> floatMinimum(Bits<W> left, Bits<W> right) {
  Ieee<W> a{left}, b{right};
  return choose(b.isNan() | (!a.isNan() & precedes(a, b)), left, right);
}

template <int From = 32, int To = 64> Bits<To> floatWiden(Bits<From> operand) {
  using Exponent = Bits<Ieee<To>::e>;
  Ieee<From> a{operand};
  Exponent exponent = detail::resize<Ieee<To>::e, Ieee<From>::e + 2, true>(a.normalExponent()) +
                      Exponent(Ieee<To>::bias - Ieee<From>::bias);
  return pack<To>(a.sign(), round<To>(exponent, a.normalSignificand()), a.isSpecial(), a.isNan());
}

template <int From = 64, int To = 32> Bits<To> floatNarrow(Bits<From> operand) {
  using Exponent = typename Ieee<From>::Exponent;
  Ieee<From> a{operand};
  return scaleAndPack<To>(
      a.sign(), Exponent(a.exponent()) - Exponent(Ieee<From>::bias - Ieee<To>::bias),
      topSticky<Ieee<To>::m + 4>(a.significand()), Exponent(0), a.isSpecial(), a.isNan());
}

template <int W, int N, bool Signed> Bits<W> floatFromInteger(Bits<N> a) {
  using F = Ieee<W>;
  using Exponent = Bits<widthOf(F::bias + N)>;
  bool sign = Signed && bit<N - 1>(a);
  Bits<N> size = negateIf(sign, a);
  auto zeros = countZeros<widthOf(N - 1)>(size);
  Exponent exponent = Exponent(F::bias + N - 1) - Exponent(zeros);
  bool overflow = N > F::bias + 1 && !(exponent < Exponent(F::infinite));
  return pack<W>(sign, round<W>(Bits<F::e>(exponent), shiftLeft(size, zeros)), overflow, false);
}

/// Toward zero. The result is unspecified if it does not fit.
template <int W, int N> Bits<N> floatToInteger(Bits<W> operand) {
  using F = Ieee<W>;
  using Exponent = Bits<widthOf(F::bias + N) + 1>;
  F a{operand};
  Bits<N> top = field<F::m + 1, N>(join(a.significand(), Bits<N>(0)));
  return negateIf(a.sign(), shiftRight(top, Exponent(F::bias + N - 1) - Exponent(a.exponent())));
}

} // namespace arith
} // namespace weir
