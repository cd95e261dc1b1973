// The storage back end that weir compiles: each function is an instruction or two on `_BitInt`.
#pragma once
#pragma clang system_header

#include "basics.h"
#include "intrinsics.h"

namespace weir {
namespace detail {

template <int W> using Bits = unsigned _BitInt(W);

/// The type in which a `Bits<W>` has its value. There is no signed one-bit type, so users of this
/// treat that case apart.
template <int W, bool S> using Value = Choose<S, _BitInt(larger<W, 2>), Bits<W>>;

template <int To, int From, bool S> WEIR_INLINE constexpr Bits<To> resize(Bits<From> a) {
  if constexpr (S && From == 1)
    return -Bits<To>(a);
  else
    return Bits<To>(Value<From, S>(a));
}

template <int W> WEIR_INLINE Bits<W> loadVolatile(const volatile Bits<W> &word) { return word; }
template <int W> WEIR_INLINE void storeVolatile(volatile Bits<W> &word, Bits<W> a) { word = a; }

template <int W, bool S> WEIR_INLINE constexpr bool less(Bits<W> a, Bits<W> b) {
  if constexpr (S && W == 1)
    return b < a;
  else
    return Value<W, S>(a) < Value<W, S>(b);
}

template <int W, bool S> WEIR_INLINE constexpr Bits<W> quotient(Bits<W> a, Bits<W> b) {
  return Bits<W>(Value<W, S>(a) / Value<W, S>(b));
}

template <int W, bool S> WEIR_INLINE constexpr Bits<W> modulus(Bits<W> a, Bits<W> b) {
  return Bits<W>(Value<W, S>(a) % Value<W, S>(b));
}

template <int W> WEIR_INLINE constexpr Bits<W> shiftLeft(Bits<W> a, unsigned amount) {
  return amount < W ? a << amount : Bits<W>(0);
}

template <int W, bool S> WEIR_INLINE constexpr Bits<W> shiftRight(Bits<W> a, unsigned amount) {
  if constexpr (!S)
    return amount < W ? a >> amount : Bits<W>(0);
  else if constexpr (W == 1)
    return a;
  else
    return Bits<W>(Value<W, S>(a) >> (amount < W ? amount : W - 1));
}

template <int W> WEIR_INLINE constexpr int leadingZeros(Bits<W> a) { return __builtin_clzg(a, W); }
template <int W> WEIR_INLINE constexpr int countOnes(Bits<W> a) { return __builtin_popcountg(a); }

template <class Real, int W, bool S> WEIR_INLINE constexpr Real toReal(Bits<W> a) {
  if constexpr (S && W == 1)
    return a ? -1 : 0;
  else
    return Real(Value<W, S>(a));
}

/// The low `To` bits of a range.
template <int To, int W>
WEIR_INLINE constexpr Bits<To> getRange(const Bits<W> &word, int high, int low) {
  Bits<W> field = 0;
  if (!__builtin_is_constant_evaluated())
    intrinsic::getRange(&field, &word, high, low);
  else if (high >= low)
    field = shiftRight<W, false>(word, low) & ~shiftLeft<W>(~Bits<W>(0), high - low + 1);
  else
    for (int from = high; from <= low; ++from)
      field |= shiftLeft<W>(shiftRight<W, false>(word, from) & Bits<W>(1), low - from);
  return Bits<To>(field);
}

template <int W> WEIR_INLINE constexpr void setRange(Bits<W> &word, int high, int low, Bits<W> a) {
  if (!__builtin_is_constant_evaluated())
    return intrinsic::setRange(&word, &a, high, low);
  for (int step = high < low ? -1 : 1, to = low; to != high + step; to += step) {
    Bits<W> bit = shiftLeft<W>(1, to);
    word = a & Bits<W>(1) ? word | bit : word & ~bit;
    a = shiftRight<W, false>(a, 1);
  }
}

/// A long word takes a loop, which becomes one lane and not a statement for each bit.
template <int W> WEIR_INLINE constexpr Bits<W> reversed(const Bits<W> &word) {
  if (W <= 512)
    return getRange<W, W>(word, 0, W - 1);
  Bits<W> result = 0;
  for (int bit = 0; bit < W; ++bit) {
    WEIR_PRAGMA(HLS unroll)
    setRange<W>(result, bit, bit, getRange<W, W>(word, W - 1 - bit, W - 1 - bit));
  }
  return result;
}

template <int High, int Low>
WEIR_INLINE Bits<High + Low> concatenate(Bits<High> high, Bits<Low> low) {
  Bits<High + Low> both = low, top = high;
  intrinsic::setRange(&both, &top, High + Low - 1, Low);
  return both;
}

} // namespace detail
} // namespace weir
