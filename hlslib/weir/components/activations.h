// An activation is a function of a channel's number and a value.
#pragma once

#include <weir/detail/hide_macros.h>

#include "beat.h"

namespace weir {

struct Identity {
  template <class T> WEIR_INLINE T operator()(int, T value) const { return value; }
};

namespace detail {

/// A table of one row serves every channel.
template <class T, int Rows> WEIR_INLINE const T &rowOf(const T (&table)[Rows], int channel) {
  return table[Rows == 1 ? 0 : channel];
}

} // namespace detail

/// Adds `biases[channel]`.
template <class Table> WEIR_INLINE auto biased(const Table &biases) {
  return [&biases](int channel, auto value) { return value + biases[channel]; };
}

/// Counts the entries of `thresholds[channel]` that the value reaches. If the table is constant
/// and sorted, this becomes a binary search.
template <class T, int Channels, int Steps>
WEIR_INLINE auto thresholded(const T (&thresholds)[Channels][Steps]) {
  return [&thresholds](int channel, auto value) {
    ap_uint<detail::ceilLog2(Steps + 1)> level = 0;
    for (int step = 0; step < Steps; ++step) {
      WEIR_PRAGMA(HLS unroll)
      level += value >= detail::rowOf(thresholds, channel)[step];
    }
    return level;
  };
}

/// Applies an activation to vectors of `Channels` values.
template <int Channels, class In, class Out, int Beats, class Activation>
void activate(const In (&in)[Beats], Out (&out)[Beats], Activation activation) {
  constexpr int folds = Channels / In::lanes;
  static_assert(In::lanes == Out::lanes, "the input and the output must have the same lanes");
  static_assert(Channels % In::lanes == 0 && Beats % folds == 0, "beats must make whole vectors");
  for (int vector = 0; vector < Beats / folds; ++vector)
    for (int fold = 0; fold < folds; ++fold) {
      WEIR_PRAGMA(HLS pipeline II = 1)
      const In values = in[vector * folds + fold];
      out[vector * folds + fold] = detail::makeBeat<Out>(
          [&](int lane) { return activation(fold * In::lanes + lane, values[lane]); });
    }
}

} // namespace weir

#include <weir/detail/restore_macros.h>
