// Activations that stand for scales, norms and quantisers. A table with one row serves all
// channels.
#pragma once

#include <weir/detail/hide_macros.h>

#include "../activations.h"
#include "products.h"

namespace weir {

/// Counts the entries of `thresholds[channel]` that the value reaches, from `lowest`.
template <class Table> WEIR_INLINE auto thresholded(const Table &thresholds, long lowest) {
  return [&thresholds, lowest](int channel, auto value) {
    return lowest + thresholded(thresholds)(channel, value);
  };
}

/// Negates the value where `signs[channel]` is set.
template <class Table> WEIR_INLINE auto negated(const Table &signs) {
  return [&signs](int channel, auto value) {
    using Result = ap_int<decltype(value)::width + 1>;
    return detail::rowOf(signs, channel) ? Result(-value) : Result(value);
  };
}

/// Gives `value * factors[channel] + biases[channel]`.
template <class Factors, class Biases>
WEIR_INLINE auto scaled(const Factors &factors, const Biases &biases) {
  return [&factors, &biases](int channel, auto value) {
    return detail::multiplyAlone(value, detail::rowOf(factors, channel)) +
           detail::rowOf(biases, channel);
  };
}

/// Where the bits that `requantized` drops are all zero, it may step down to an even or odd code.
enum class Ties { Up, Even, Odd };

/// Gives `(value * factors[channel] + biases[channel]) >> Shift`, clamped. To round to the nearest,
/// add a half to the biases.
template <int Shift, long Lowest, long Highest, Ties Tie = Ties::Up, class Factors, class Biases>
WEIR_INLINE auto requantized(const Factors &factors, const Biases &biases) {
  return [&factors, &biases](int channel, auto value) {
    const auto exact = scaled(factors, biases)(channel, value);
    const long whole = exact >> Shift;
    long code = whole;
    if (Tie != Ties::Up && (exact & ((1L << Shift) - 1)) == 0)
      code = Tie == Ties::Even ? whole & ~1L : (whole - 1) | 1;
    return whole <= Lowest ? Lowest : whole > Highest ? Highest : code;
  };
}

/// Gives `table[channel][value - lowest]`.
template <class Table> WEIR_INLINE auto tabulated(const Table &table, long lowest = 0) {
  return [&table, lowest](int channel, auto value) {
    return detail::rowOf(table, channel)[int(value - lowest)];
  };
}

/// Applies `first`, and `second` to its result.
template <class First, class Second> WEIR_INLINE auto chained(First first, Second second) {
  return [=](int channel, auto value) { return second(channel, first(channel, value)); };
}

} // namespace weir

#include <weir/detail/restore_macros.h>
