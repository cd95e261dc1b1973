// Weights, and how their products are built.
#pragma once

#include <weir/detail/hide_macros.h>

#include "../beat.h"

/// Products go to DSP blocks if both operands have this many bits. `--fit` sets it.
#ifndef WEIR_DSP_BITS
#define WEIR_DSP_BITS 4
#endif

namespace weir {
namespace detail {

#ifdef __WEIR__
constexpr bool isHardware = true;
#else
constexpr bool isHardware = false;
#endif

enum class Coding { Plain, Symmetric, Bipolar };

template <Coding Kind, class T, int Rows, int Columns> struct Weights {
  const T (&at)[Rows][Columns];
};

/// Bit `bit` of the product of each pair of values, whose bits side by side are its position.
template <class A, class B> constexpr unsigned long productBits(int bit) {
  const auto valueOf = [](int bits, int width, bool isSigned) {
    return isSigned && bits >> (width - 1) ? bits - (1 << width) : bits;
  };
  unsigned long table = 0;
  for (int pair = 0; pair < 1 << (A::width + B::width); ++pair) {
    const int product = valueOf(pair >> B::width, A::width, A::sign_flag) *
                        valueOf(pair % (1 << B::width), B::width, B::sign_flag);
    table |= (product >> bit & 1UL) << pair;
  }
  return table;
}

/// A product with one LUT for each of its bits.
template <class A, class B> WEIR_INLINE auto lookUpProduct(A a, B b) {
  constexpr unsigned long tables[] = {productBits<A, B>(0), productBits<A, B>(1),
                                      productBits<A, B>(2), productBits<A, B>(3),
                                      productBits<A, B>(4), productBits<A, B>(5)};
  const ap_uint<6> pair = (a, b);
  const auto bit = [&](unsigned long table) { return ap_uint<1>(table >> unsigned(pair)); };
  return decltype(a * b)((bit(tables[5]), bit(tables[4]), bit(tables[3]), bit(tables[2]),
                          bit(tables[1]), bit(tables[0])));
}

/// A sum of products by two bits of `narrow`, each of which is a choice among shared multiples.
template <class Narrow, class Wide> WEIR_INLINE auto multiplyByDigits(Narrow narrow, Wide wide) {
  using Product = decltype(narrow * wide);
  if constexpr (Narrow::width <= 2) {
    // Written as a product, it would be packed into a DSP block.
    const auto times = [&](int bits) { return Product(Narrow(bits) * wide); };
    const ap_uint<2> bits = ap_uint<Narrow::width>(narrow);
    return bits[1] ? (bits[0] ? times(3) : times(2)) : (bits[0] ? times(1) : Product(0));
  } else {
    using Rest = Choose<Narrow::sign_flag, ap_int<Narrow::width - 2>, ap_uint<Narrow::width - 2>>;
    return Product((Product(multiplyByDigits(Rest(narrow >> 2), wide)) << 2) +
                   multiplyByDigits(ap_uint<2>(narrow), wide));
  }
}

/// Adds the products of `weightAt(lane)` and `valueAt(lane)` to `sum`. weir itself makes shifts and
/// additions of those by constants.
template <Coding Kind, bool IsConstant, int Lanes, class Sum, class WeightAt, class ValueAt>
void accumulate(Sum &sum, WeightAt weightAt, ValueAt valueAt) {
  using W = decltype(weightAt(0));
  using T = decltype(valueAt(0));
  constexpr int narrow = smaller<W::width, T::width>;
  const auto add = [&](auto &total, auto termOf) {
    for (int lane = 0; lane < Lanes; ++lane) {
      WEIR_PRAGMA(HLS unroll)
      total += termOf(weightAt(lane), valueAt(lane));
    }
  };
  const auto count = [&](auto holds) {
    ap_uint<ceilLog2(Lanes + 1)> total = 0;
    add(total, [&](W weight, T value) { return ap_uint<1>(holds(weight, value)); });
    return total;
  };
  constexpr bool isPlain = !isHardware || IsConstant || narrow >= WEIR_DSP_BITS;
  if constexpr (Kind == Coding::Bipolar) {
    static_assert(W::width == 1 + W::sign_flag && T::width == 1, "bipolar values have one bit");
    if constexpr (W::width == 1)
      sum += count([](W weight, T value) { return weight == value; });
    else if constexpr (IsConstant)
      add(sum, [](W weight, T value) { return weight * value + (weight < 0); });
    else
      sum += count(
          [](W weight, T value) { return ap_uint<1>(weight) & (value ^ ap_uint<1>(weight >> 1)); });
  } else if constexpr (isPlain || narrow == 1) {
    add(sum, [](W weight, T value) { return weight * value; });
  } else if constexpr (W::width + T::width <= 6) {
    add(sum, [](W weight, T value) { return lookUpProduct(weight, value); });
  } else if constexpr (Kind == Coding::Symmetric && W::width == 2) {
    using Product = ap_int<T::width + 1>;
    add(sum, [](W weight, T value) {
      return weight[1] ? Product(-value) : weight[0] ? Product(value) : Product(0);
    });
  } else if constexpr (Kind == Coding::Symmetric && W::width % 2 == 1 && W::width == narrow) {
    // The sign inverts the product of the magnitude, in the LUTs that choose it.
    using Product = ap_int<W::width + T::width - T::sign_flag>;
    add(sum, [](W weight, T value) {
      const Product product =
          multiplyByDigits(ap_uint<W::width - 1>(weight < 0 ? W(-weight) : weight), value);
      return weight < 0 ? Product(~product) : product;
    });
    sum += count([](W weight, T) { return weight < 0; });
  } else if constexpr (W::width == narrow) {
    add(sum, [](W weight, T value) { return multiplyByDigits(weight, value); });
  } else {
    add(sum, [](W weight, T value) { return multiplyByDigits(value, weight); });
  }
}

/// A product that shares no operand would have a DSP block to itself, so it must be larger to earn
/// one.
template <class A, class B> WEIR_INLINE auto multiplyAlone(A a, B b) {
  if constexpr (!isHardware || A::width * B::width >= 10 * WEIR_DSP_BITS * WEIR_DSP_BITS)
    return a * b;
  else if constexpr (A::width < B::width)
    return multiplyByDigits(a, b);
  else
    return multiplyByDigits(b, a);
}

} // namespace detail

/// Promises that no weight is the lowest value of its signed type, which makes products smaller.
template <class T, int Rows, int Columns> WEIR_INLINE auto symmetric(const T (&at)[Rows][Columns]) {
  return detail::Weights<detail::Coding::Symmetric, T, Rows, Columns>{at};
}

/// For values of one bit, which stand for -1 and 1. A sum counts those that agree with their
/// weights, which are such bits too, or are -1, 0 and 1.
template <class T, int Rows, int Columns> WEIR_INLINE auto bipolar(const T (&at)[Rows][Columns]) {
  return detail::Weights<detail::Coding::Bipolar, T, Rows, Columns>{at};
}

} // namespace weir

#include <weir/detail/restore_macros.h>
