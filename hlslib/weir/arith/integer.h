// Unsigned division and square root by digit recurrence.
#pragma once

#include "logic.h"

namespace weir {
namespace arith {

template <int Digits, int Rest> struct Recurrence {
  Bits<Digits> digits;
  Bits<Rest> rest;
};

/// Subtracts `b`, which may be the wider, if `a` is large enough.
template <int A, int B> struct Trial {
  Bits<A + 1> difference;
  bool fits;

  Trial(Bits<A> a, Bits<B> b)
      : difference(Bits<A + 1>(a) - Bits<A + 1>(Bits<A>(b))),
        fits(!bit<A>(difference) & isZero(detail::shiftRight<B, false>(b, A))) {}
};

/// Long division for `Q` digits, from a remainder that has at most `R` significant bits. Two
/// digits come from three subtractions side by side, which halves the stages and their registers.
template <int Q, int R, int B> struct LongDivision {
  static constexpr int low = (Q + 1) / 4 * 2, high = Q - low;

  static Recurrence<Q, B> run(Bits<B> rest, Bits<Q> dividend, Bits<B> divisor) {
    auto first = LongDivision<high, R, B>::run(rest, field<low, high>(dividend), divisor);
    auto second =
        LongDivision<low, smaller<R + high, B>, B>::run(first.rest, Bits<low>(dividend), divisor);
    return {join(first.digits, second.digits), second.rest};
  }
};

template <int R, int B> struct LongDivision<1, R, B> {
  static Recurrence<1, B> run(Bits<B> rest, Bits<1> dividend, Bits<B> divisor) {
    Bits<R + 1> a = Bits<R + 1>(join(rest, dividend));
    Trial<R + 1, B> once(a, divisor);
    return {Bits<1>(once.fits), Bits<B>(choose(once.fits, Bits<R + 1>(once.difference), a))};
  }
};

template <int R, int B> struct LongDivision<2, R, B> {
  static Recurrence<2, B> run(Bits<B> rest, Bits<2> dividend, Bits<B> divisor) {
    using Kept = Bits<smaller<R + 2, B>>;
    Bits<R + 2> a = Bits<R + 2>(join(rest, dividend));
    Bits<B + 2> single = Bits<B + 2>(divisor);
    Trial<R + 2, B + 2> once(a, single), twice(a, single << 1), thrice(a, single + (single << 1));
    bool odd = (twice.fits & thrice.fits) | (!twice.fits & once.fits);
    Kept left = choose(twice.fits, choose(odd, Kept(thrice.difference), Kept(twice.difference)),
                       choose(odd, Kept(once.difference), Kept(a)));
    return {join(Bits<1>(twice.fits), Bits<1>(odd)), Bits<B>(left)};
  }
};

/// The remainder above the quotient, so that `/` and `%` of the same operands share a divider.
template <int A, int B> Bits<A + B> divide(Bits<A> a, Bits<B> b) {
  auto result = LongDivision<A, 0, B>::run(Bits<B>(0), a, b);
  return join(result.rest, result.digits);
}

/// `digits`, or the next multiple of a `step` that is not 0.
constexpr int wholeSteps(int digits, int step) {
  return step == 0 ? digits : (digits + step - 1) / step * step;
}

/// The same in a loop that finds `Step` digits in each iteration, unless `Step` is 0.
template <int Q, int R, int B, int Step> struct Division {
  static Recurrence<Q, B> run(Bits<B> rest, Bits<Q> word, Bits<B> divisor) {
    // The quotient enters the word as the dividend leaves it.
    for (int done = 0; done < Q / Step; ++done) {
      auto next = LongDivision<Step, B, B>::run(rest, field<Q - Step, Step>(word), divisor);
      word = join(Bits<Q - Step>(word), next.digits);
      rest = next.rest;
    }
    return {word, rest};
  }
};

template <int Q, int R, int B> struct Division<Q, R, B, 0> : LongDivision<Q, R, B> {};

/// As `/` and `%` of C: the remainder above the quotient, each as wide as the wider operand.
template <int A, int B, bool Signed, int Step>
Bits<2 * larger<A, B>> divideInSteps(Bits<A> a, Bits<B> b) {
  constexpr int digits = wholeSteps(A, Step);
  using Half = Bits<larger<A, B>>;
  bool isNegative = Signed && bit<A - 1>(a), flips = Signed && bit<B - 1>(b);
  auto result = Division<digits, 0, B, Step>::run(Bits<B>(0), Bits<digits>(negateIf(isNegative, a)),
                                                  negateIf(flips, b));
  return join(negateIf(isNegative, Half(result.rest)),
              negateIf(isNegative != flips, Half(result.digits)));
}

template <int N> Recurrence<N, N + 1> integerRoot(Bits<2 * N> a) {
  auto high = integerRoot<N - 1>(field<2, 2 * N - 2>(a));
  Bits<N + 2> rest = join(high.rest, Bits<2>(a));
  Trial<N + 2, N + 1> trial(rest, join(high.digits, Bits<2>(1)));
  return {join(high.digits, Bits<1>(trial.fits)),
          choose(trial.fits, Bits<N + 1>(trial.difference), Bits<N + 1>(rest))};
}

template <> inline Recurrence<1, 2> integerRoot<1>(Bits<2> a) {
  return {Bits<1>(!isZero(a)), a - Bits<2>(!isZero(a))};
}

/// `N` digits of the root of `top` followed by zeros, in a loop as for `Division`.
template <int N, int Step> struct Root {
  Bits<N> top, digits, rest;

  void step() {
    Bits<N + 2> widened = join(rest, field<N - 2, 2>(top));
    Trial<N + 2, N + 1> trial(widened, join(Bits<N - 1>(digits), Bits<2>(1)));
    rest = choose(trial.fits, Bits<N>(trial.difference), Bits<N>(widened));
    digits = join(Bits<N - 1>(digits), Bits<1>(trial.fits));
    top = join(Bits<N - 2>(top), Bits<2>(0));
  }

  static Bits<N> run(Bits<N> top) {
    Root state{top, Bits<N>(0), Bits<N>(0)};
    for (int done = 0; done < N / Step; ++done) {
      state.step();
      if (Step >= 2)
        state.step();
      if (Step >= 4) {
        state.step();
        state.step();
      }
    }
    return state.digits;
  }
};

template <int N> struct Root<N, 0> {
  static Bits<N> run(Bits<N> top) { return integerRoot<N>(join(top, Bits<N>(0))).digits; }
};

} // namespace arith
} // namespace weir
