// What passes between layers, and how they choose their lanes.
#pragma once

#include <weir/detail/hide_macros.h>

#include "../beat.h"
#include <hls_stream.h>

/// The cycles that a layer may take for a frame. `--fit` sets it.
#ifndef WEIR_INTERVAL
#define WEIR_INTERVAL 1000000000000
#endif

namespace weir {

/// A stream of frames, each row by row with the channels innermost. One layer reads it.
template <class T, int Height, int Width, int Channels, int Lanes> struct Tensor {
  using Element = T;
  using Word = Beat<T, Lanes>;
  static constexpr int height = Height, width = Width, channels = Channels, lanes = Lanes;
  static constexpr int pixels = Height * Width, values = pixels * Channels, beats = values / Lanes;
  static_assert(values % Lanes == 0, "a frame must be whole beats");

  explicit Tensor(unsigned count) : frames(count) {}
  /// A stream cannot be moved, so a layer fills its result as it constructs it.
  template <class Fill> Tensor(unsigned count, Fill writeFrame) : frames(count) {
    for (unsigned frame = 0; frame < count; ++frame)
      writeFrame(stream);
  }

  const unsigned frames;
  hls::stream<Word> stream;
};

namespace detail {

constexpr long interval = WEIR_INTERVAL;

constexpr long divideUp(long a, long b) { return (a + b - 1) / b; }
constexpr int gcd(int a, int b) { return b == 0 ? a : gcd(b, a % b); }

/// The least divisor of `whole` that is at least `least`, or else `whole`.
constexpr int divisorFrom(int whole, long least) {
  int best = whole;
  for (int low = 1; low <= whole / low; ++low)
    if (whole % low == 0) {
      if (low >= least)
        return low;
      best = whole / low >= least ? whole / low : best;
    }
  return best;
}

/// The divisor of `whole` with which to pass `values` in an interval. Lanes that are `given` save a
/// width converter, so they may be up to twice too many.
constexpr int lanesFor(int whole, long values, int given = 0) {
  const int least = divisorFrom(whole, divideUp(values, interval));
  return given >= least && given <= 2 * least && whole % given == 0 ? given : least;
}

template <class X> constexpr int pixelLanes = lanesFor(X::channels, X::values, X::lanes);

template <class X, int Lanes>
using WithLanes = Tensor<typename X::Element, X::height, X::width, X::channels, Lanes>;

/// Calls `emit(index, beat)` for a frame in beats of `Lanes`, a divisor or a multiple of those of
/// `x`. Each run of `Columns` values is filled up to whole beats with zeros.
template <int Lanes, int Columns, class X, class Emit> void regroup(X &x, Emit emit) {
  using Word = Beat<typename X::Element, Lanes>;
  constexpr int bits = smaller<Lanes, X::lanes> * X::Element::width;
  if constexpr (Lanes <= X::lanes) {
    constexpr int parts = X::lanes / Lanes;
    for (int beat = 0; beat < X::beats; ++beat) {
      auto wide = x.stream.read().bits;
      for (int part = 0; part < parts; ++part) {
        WEIR_PRAGMA(HLS pipeline II = 1)
        emit(beat * parts + part, Word{wide});
        wide >>= bits;
      }
    }
  } else {
    constexpr int parts = Lanes / X::lanes, folds = divideUp(Columns, Lanes);
    // Never cleared, which would take a LUT for each bit.
    ap_uint<parts * bits> wide = 0;
    for (int run = 0; run < X::values / Columns; ++run)
      for (int fold = 0; fold < folds; ++fold)
        for (int part = 0; part < parts; ++part) {
          WEIR_PRAGMA(HLS pipeline II = 1)
          ap_uint<bits> next = 0;
          if (Columns % Lanes == 0 || fold * parts + part < Columns / X::lanes)
            next = x.stream.read().bits;
          wide = (next, ap_uint<(parts - 1) * bits>(wide >> bits));
          if (part == parts - 1)
            emit(run * folds + fold, Word{wide});
        }
  }
}

template <class Word> WEIR_INLINE auto writerOf(hls::stream<Word> &out) {
  return [&out](int, const Word &beat) { out.write(beat); };
}

template <class Y, int Columns = Y::lanes, class X> Y convertLanes(X &x) {
  return Y(x.frames, [&](auto &out) { regroup<Y::lanes, Columns>(x, writerOf(out)); });
}

/// The frames in lanes that are a divisor or a multiple of `Lanes`.
template <int Lanes, class X> decltype(auto) withLanesNear(X &x) {
  if constexpr (Lanes % X::lanes == 0 || X::lanes % Lanes == 0)
    return x;
  else
    return convertLanes<WithLanes<X, Lanes / gcd(Lanes, X::lanes) * X::lanes>>(x);
}

template <int Lanes, class X> decltype(auto) withLanes(X &x) {
  if constexpr (Lanes == X::lanes) {
    return x;
  } else {
    WEIR_PRAGMA(HLS dataflow)
    auto &&near = withLanesNear<Lanes>(x);
    return convertLanes<WithLanes<X, Lanes>>(near);
  }
}

template <class X, class Word, int Beats> void feed(X &x, Word (&frame)[Beats]) {
  regroup<Word::lanes, Word::lanes>(x, [&](int index, const Word &beat) { frame[index] = beat; });
}

/// Only gives the task a name.
template <class Use, class Frame, class Stream>
void window(Use use, const Frame &frame, Stream &out) {
  use(frame, out);
}

/// Gives `use(frame, out)` each frame as an array in beats of `Lanes`. weir turns that array into
/// a line buffer.
template <class Y, int Lanes, class X, class Use> Y withFrames(X &x, Use use) {
  WEIR_PRAGMA(HLS dataflow)
  auto &&near = withLanesNear<Lanes>(x);
  return Y(x.frames, [&](auto &out) {
    WEIR_PRAGMA(HLS dataflow)
    Beat<typename X::Element, Lanes> frame[X::values / Lanes];
    feed(near, frame);
    window(use, frame, out);
  });
}

} // namespace detail
} // namespace weir

#include <weir/detail/restore_macros.h>
