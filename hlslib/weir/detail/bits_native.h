// The storage back end for ordinary compilers.
#pragma once

#include "words.h"

namespace weir {
namespace detail {

template <int W> WEIR_INLINE constexpr bool topBit(const Bits<W> &a) {
  return a.limb((W - 1) / 64) >> (W - 1) % 64 & 1;
}

// Narrow words ignore any bits above their width, which `memcpy` from a C integer can leave.
template <int To, int From, bool S> WEIR_INLINE constexpr Bits<To> resize(Bits<From, true> a) {
  return S && To > From ? Bits<To>(a.signedValue()) : Bits<To>(Bits<From>(a.word));
}
template <int To, int From, bool S>
WEIR_INLINE constexpr Bits<To> resize(const Bits<From, false> &a) {
  return S && To > From && topBit(a) ? ~Bits<To>(~a) : Bits<To>(a);
}

template <int W> WEIR_INLINE Bits<W> loadVolatile(const volatile Bits<W> &word) {
  return const_cast<const Bits<W> &>(word);
}
template <int W> WEIR_INLINE void storeVolatile(volatile Bits<W> &word, const Bits<W> &a) {
  const_cast<Bits<W> &>(word) = a;
}

template <int W, bool S> WEIR_INLINE constexpr bool less(Bits<W, true> a, Bits<W, true> b) {
  return S ? a.signedValue() < b.signedValue() : a < b;
}
template <int W, bool S> constexpr bool less(const Bits<W, false> &a, const Bits<W, false> &b) {
  return S && topBit(a) != topBit(b) ? topBit(a) : a < b;
}

template <int W, bool S> WEIR_INLINE constexpr Bits<W> magnitude(const Bits<W> &a) {
  return S && topBit(a) ? -a : a;
}

template <int W, bool S>
WEIR_INLINE constexpr Bits<W> quotient(const Bits<W> &a, const Bits<W> &b) {
  Bits<W> size = magnitude<W, S>(a) / magnitude<W, S>(b);
  return S && topBit(a) != topBit(b) ? -size : size;
}

template <int W, bool S> WEIR_INLINE constexpr Bits<W> modulus(const Bits<W> &a, const Bits<W> &b) {
  Bits<W> size = magnitude<W, S>(a) % magnitude<W, S>(b);
  return S && topBit(a) ? -size : size;
}

template <int W> WEIR_INLINE constexpr Bits<W> shiftLeft(const Bits<W> &a, unsigned amount) {
  return amount < W ? a << amount : Bits<W>();
}

template <int W, bool S>
WEIR_INLINE constexpr Bits<W> shiftRight(Bits<W, true> a, unsigned amount) {
  return S ? Bits<W>(a.signedValue() >> (amount < W ? amount : W - 1))
           : (amount < W ? a >> amount : Bits<W>());
}
template <int W, bool S> constexpr Bits<W> shiftRight(const Bits<W, false> &a, unsigned amount) {
  return S && topBit(a) ? ~(~a >> amount) : a >> amount;
}

template <int W> constexpr int leadingZeros(const Bits<W> &a) {
  for (int i = Bits<W>::limbCount - 1; i >= 0; --i)
    if (a.limb(i) != 0)
      return W - 64 * (i + 1) + __builtin_clzll(a.limb(i));
  return W;
}

template <int W> constexpr int countOnes(const Bits<W> &a) {
  int count = 0;
  for (int i = 0; i < Bits<W>::limbCount; ++i)
    count += __builtin_popcountll(a.limb(i));
  return count;
}

template <class Real, int W, bool S> WEIR_INLINE constexpr Real toReal(Bits<W, true> a) {
  return S ? Real(a.signedValue()) : Real(a.word);
}
template <class Real, int W, bool S> constexpr Real toReal(const Bits<W, false> &a) {
  // The top 128 bits, with the lowest standing for all the rest, round as the whole would.
  Bits<W> size = magnitude<W, S>(a);
  int dropped = W - leadingZeros(size) > 128 ? W - leadingZeros(size) - 128 : 0;
  Bits<W> top = size >> dropped;
  Real result = Real(Bits<128>(top).word | !(top << dropped == size));
  for (; dropped > 0; --dropped)
    result *= 2;
  return S && topBit(a) ? -result : result;
}

/// Whether a range lies inside the word, in order, and has at most 64 bits.
template <int W> WEIR_INLINE constexpr bool isShortRange(int high, int low) {
  return __builtin_expect(
      unsigned(high) < W && unsigned(low) < W && unsigned(high) - unsigned(low) < 64, true);
}

template <int W> WEIR_INLINE constexpr Limb getShortRange(Bits<W, true> word, int high, int low) {
  return Limb(word.word >> low) & (~Limb(0) >> (63 - (high - low)));
}
template <int W>
WEIR_INLINE constexpr Limb getShortRange(const Bits<W, false> &word, int high, int low) {
  unsigned offset = unsigned(low) % 64;
  return (word.limbs[unsigned(low) / 64] >> offset | word.limbs[unsigned(high) / 64]
                                                         << 1 << (63 - offset)) &
         (~Limb(0) >> (63 - (high - low)));
}

template <int W>
WEIR_INLINE constexpr void setShortRange(Bits<W, true> &word, int high, int low, Limb field) {
  using Machine = typename Bits<W>::Machine;
  Machine mask = Machine(~Limb(0) >> (63 - (high - low))) << low;
  word.word = decltype(word.word)((word.word & ~mask) | (Machine(field) << low & mask));
}
template <int W>
WEIR_INLINE constexpr void setShortRange(Bits<W, false> &word, int high, int low, Limb field) {
  unsigned offset = unsigned(low) % 64, first = unsigned(low) / 64, last = unsigned(high) / 64;
  Limb mask = ~Limb(0) >> (63 - (high - low));
  field &= mask;
  word.limbs[first] = (word.limbs[first] & ~(mask << offset)) | field << offset;
  if (last != first)
    word.limbs[last] = (word.limbs[last] & ~(mask >> (64 - offset))) | field >> (64 - offset);
}

/// Ones in the low `length` bits.
template <int W> constexpr Bits<W> lowMask(int length) {
  return ~shiftLeft<W>(Bits<W>(-1), length);
}

template <int To, int W>
__attribute__((noinline)) constexpr Bits<To> getAnyRange(Bits<W> word, int high, int low) {
  if (high >= low)
    return Bits<To>(shiftRight<W, false>(word, low)) & lowMask<To>(high - low + 1);
  Bits<To> field;
  for (int from = low, to = 0; from >= high && to < To; --from, ++to)
    if (unsigned(from) < W)
      setShortRange(field, to, to, getShortRange(word, from, from));
  return field;
}

template <int W>
__attribute__((noinline)) constexpr Bits<W> withAnyRange(Bits<W> word, int high, int low,
                                                         const Bits<W> &field) {
  if (high >= low) {
    Bits<W> mask = shiftLeft<W>(lowMask<W>(high - low + 1), low);
    return (word & ~mask) | (shiftLeft<W>(field, low) & mask);
  }
  for (int to = low, from = 0; to >= high && from < W; --to, ++from)
    if (unsigned(to) < W)
      setShortRange(word, to, to, getShortRange(field, from, from));
  return word;
}

/// The low `To` bits of a range, which is reversed if `high` is below `low`.
template <int To, int W>
WEIR_INLINE constexpr Bits<To> getRange(const Bits<W> &word, int high, int low) {
  return isShortRange<W>(high, low) ? Bits<To>(getShortRange(word, high, low))
                                    : getAnyRange<To, W>(word, high, low);
}

template <int W> WEIR_INLINE constexpr Bits<W> reversed(const Bits<W> &word) {
  return getRange<W, W>(word, 0, W - 1);
}

template <int W>
WEIR_INLINE constexpr void setRange(Bits<W> &word, int high, int low, const Bits<W> &field) {
  if (isShortRange<W>(high, low))
    setShortRange(word, high, low, field.limb(0));
  else
    word = withAnyRange<W>(word, high, low, field);
}

template <int High, int Low>
Bits<High + Low> concatenate(const Bits<High> &high, const Bits<Low> &low) {
  return Bits<High + Low>(high) << Low | Bits<High + Low>(low);
}

} // namespace detail
} // namespace weir
