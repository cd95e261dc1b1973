// Each operator that goes into the RTL agrees with the host. An argument sets the rounds.
// RUN: %cxx -std=c++14 -pedantic-errors -Wall -Wextra -Werror -O1 %s -o %t && %t 100000

#include "Inputs/floats.h"

#include <weir/arith/operators.h>

#include <cstdio>
#include <cstdlib>

using namespace weir::arith;

namespace {

Operands operands;

void expect(bool holds, const char *what, double a, double b) {
  if (!holds) {
    std::printf("%s is wrong for %a and %a\n", what, a, b);
    std::exit(1);
  }
}
#define EXPECT(...) expect(__VA_ARGS__, #__VA_ARGS__, double(a), double(b))

template <class Real> Bits<8 * sizeof(Real)> bitsOf(Real x) {
  return Bits<8 * sizeof(Real)>(bitCast<WordOf<Real>>(x));
}

template <class Real> bool is(Bits<8 * sizeof(Real)> got, Real wanted) {
  return sameNumber(bitCast<Real>(WordOf<Real>(got)), wanted);
}

template <class Real> void checkArithmetic(Real a, Real b) {
  constexpr int w = 8 * sizeof(Real);
  const Bits<w> x = bitsOf(a), y = bitsOf(b);
  EXPECT(is(floatAdd<w>(x, y), a + b));
  EXPECT(is(floatMultiply<w>(x, y), a * b));
  EXPECT(is(floatDivide<w>(x, y), a / b));
  EXPECT(is(floatRoot<w>(x), std::sqrt(a)));
  EXPECT((floatDivide<w, 1>(x, y) == floatDivide<w>(x, y)));
  EXPECT((floatDivide<w, 4>(x, y) == floatDivide<w>(x, y)));
  EXPECT((floatRoot<w, 1>(x) == floatRoot<w>(x) && floatRoot<w, 4>(x) == floatRoot<w>(x)));
  EXPECT(int(floatCompare<w>(x, y)) == (a < b) + 2 * (a == b));
  EXPECT(is(floatMinimum<w>(x, y), b != b || a < b || (a == b && std::signbit(a)) ? a : b));
  EXPECT(!(std::fabs(a) < 2147483648.0) || int32_t(floatToInteger<w, 32>(x)) == int32_t(a));
  EXPECT(!(a > -1 && a < 18446744073709551616.0) ||
         uint64_t(floatToInteger<w, 64>(x)) == uint64_t(a));
  EXPECT(!(a > -1 && a < 256) || uint8_t(floatToInteger<w, 8>(x)) == uint8_t(a));
}

template <class Real> void checkConversions(uint64_t a, uint64_t b) {
  constexpr int w = 8 * sizeof(Real);
  const weir::detail::DoubleLimb both = weir::detail::DoubleLimb(a) << 64 | b;
  EXPECT(is(floatFromInteger<w, 8, true>(Bits<8>(a)), Real(int8_t(a))));
  EXPECT(is(floatFromInteger<w, 32, true>(Bits<32>(a)), Real(int32_t(a))));
  EXPECT(is(floatFromInteger<w, 64, true>(Bits<64>(a)), Real(int64_t(a))));
  EXPECT(is(floatFromInteger<w, 64, false>(Bits<64>(a)), Real(a)));
  EXPECT(is(floatFromInteger<w, 128, false>(Bits<128>(both)), Real(both)));
}

/// Two terms round as their sum does, whatever large terms cancel around them.
template <class Real> void checkExactSum(Real a, Real b, Real noise) {
  constexpr int w = 8 * sizeof(Real);
  ExactWord<w> sum = exactTerm<w>(bitsOf(a));
  if (!std::isfinite(noise) || a + b == 0)
    return EXPECT(is(exactRound<w>(exactAdd<w>(sum, exactTerm<w>(bitsOf(b)))), a + b));
  for (const Real term : {noise, noise, b, -noise, -noise})
    sum = exactAdd<w>(sum, exactTerm<w>(bitsOf(term)));
  EXPECT(is(exactRound<w>(sum), a + b));
}

template <int A, int B> void checkDivision(uint64_t left, uint64_t right) {
  const uint64_t a = uint64_t(Bits<A>(left)), b = uint64_t(Bits<B>(right));
  EXPECT(b == 0 || (divide<A, B>(Bits<A>(a), Bits<B>(b)) == join(Bits<B>(a % b), Bits<A>(a / b))));
  using Half = Bits<larger<A + 2, B>>;
  EXPECT(b == 0 || (divideInSteps<A + 2, B, false, 2>(Bits<A + 2>(a), Bits<B>(b)) ==
                    join(Half(a % b), Half(a / b))));
}

} // namespace

int main(int, char **arguments) {
  for (long round = std::atol(arguments[1]); round > 0; --round) {
    const float a = operands.near(1.0F);
    const double b = operands.near(1.0);
    checkArithmetic(a, operands.near(a));
    checkArithmetic(b, operands.near(b));
    EXPECT(is(floatWiden<32>(bitsOf(a)), double(a)));
    EXPECT(is(floatNarrow<64>(bitsOf(b)), float(b)));
    if (round % 16 == 0) {
      checkExactSum(a, operands.near(a), operands.near(a));
      checkExactSum(b, operands.near(b), operands.near(b));
    }

    const uint64_t left = operands.bits(), right = operands.bits();
    checkConversions<float>(left, right);
    checkConversions<double>(left, right);
    checkDivision<1, 1>(left, right);
    checkDivision<5, 13>(left, right);
    checkDivision<23, 4>(left, right);
    checkDivision<32, 32>(left, right);
  }
}
