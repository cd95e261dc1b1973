// Bit-level building blocks of the operators. Only the iterative dividers and roots have a loop.
// The rest is combinational, and the scheduler cuts it into stages.
#pragma once

#include "../detail/bits.h"

// `&` and `|` between conditions are meant: they leave no branches.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#endif

namespace weir {
namespace arith {

using detail::Bits;
using detail::larger;
using detail::smaller;

/// The bits that hold `value`.
constexpr int widthOf(int value) { return value <= 1 ? 1 : 1 + widthOf(value / 2); }

template <int Low, int Count, int W> Bits<Count> field(Bits<W> a) { return Bits<Count>(a >> Low); }
template <int Position, int W> bool bit(Bits<W> a) { return bool(Bits<1>(a >> Position)); }
template <int W> bool isZero(Bits<W> a) { return a == Bits<W>(0); }

template <int High, int Low> Bits<High + Low> join(Bits<High> high, Bits<Low> low) {
  return detail::concatenate<High, Low>(high, low);
}

/// A multiplexer. Unlike `?:`, it leaves no branch for the front end to undo.
template <int W> Bits<W> choose(bool condition, Bits<W> ifTrue, Bits<W> ifFalse) {
  return condition ? ifTrue : ifFalse;
}

/// `subtract ? a - b : a + b` on one carry chain.
template <int W> Bits<W> addOrSubtract(Bits<W> a, Bits<W> b, bool subtract) {
  return field<1, W>(join(a, Bits<1>(1)) + join(choose(subtract, ~b, b), Bits<1>(subtract)));
}

template <int W> Bits<W> negateIf(bool negate, Bits<W> a) {
  return choose(negate, ~a, a) + Bits<W>(negate);
}

/// Counts by a tree of halves. Zero gives W - 1.
template <int Out> Bits<Out> countZeros(Bits<1>) { return Bits<Out>(0); }
template <int Out, int W> Bits<Out> countZeros(Bits<W> a) {
  constexpr int high = 1 << (widthOf(W - 1) - 1), count = widthOf(W - 1);
  Bits<high> top = field<W - high, high>(a);
  return Bits<Out>(choose(isZero(top), Bits<count>(high) | countZeros<count>(Bits<W - high>(a)),
                          countZeros<count>(top)));
}

template <int W, int N> Bits<W> shiftLeft(Bits<W> a, Bits<N> amount) {
  return detail::shiftLeft<W>(a, unsigned(amount));
}
template <int W, int N> Bits<W> shiftRight(Bits<W> a, Bits<N> amount) {
  return detail::shiftRight<W, false>(a, unsigned(amount));
}

/// The low `Out` bits of a right shift. The lowest also says whether any bit was lost.
template <int Out, int W, int N> Bits<Out> shiftRightSticky(Bits<W> a, Bits<N> amount) {
  bool lost = !isZero(a & ~shiftLeft(~Bits<W>(0), amount));
  return Bits<Out>(shiftRight(a, amount)) | Bits<Out>(lost);
}

/// The top `Out` bits, padded with zeros if need be. The lowest stands for all that are dropped.
template <int Out, int W> Bits<Out> topSticky(Bits<W> a) {
  Bits<W + Out> padded = join(a, Bits<Out>(0));
  return join(field<W + 1, Out - 1>(padded), Bits<1>(!isZero(Bits<W + 1>(padded))));
}

} // namespace arith
} // namespace weir
