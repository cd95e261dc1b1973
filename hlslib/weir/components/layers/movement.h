// Layers that only move values.
#pragma once

#include <weir/detail/hide_macros.h>

#include "tensor.h"

namespace weir {

template <class X> struct Copies {
  explicit Copies(X &x) : first(x.frames), second(x.frames) {
    for (unsigned frame = 0; frame < x.frames; ++frame)
      for (int beat = 0; beat < X::beats; ++beat) {
        WEIR_PRAGMA(HLS pipeline II = 1)
        const auto values = x.stream.read();
        first.stream.write(values);
        second.stream.write(values);
      }
  }

  X first, second;
};

/// The frames for two readers. weir sizes the FIFO of the one that waits.
template <class X> Copies<X> duplicate(X &x) { return Copies<X>(x); }

/// The same values in the same order.
template <int Height, int Width, int Channels, class X> auto reshape(X &x) {
  static_assert(Height * Width * Channels == X::values, "the frame must keep its size");
  return detail::convertLanes<Tensor<typename X::Element, Height, Width, Channels, X::lanes>>(x);
}

/// Takes a frame as matrices of `Rows` x `Columns` runs of `Run` values, and transposes each.
template <int Rows, int Columns, int Run, class X> auto transpose(X &x) {
  constexpr int lanes = detail::lanesFor(Run, X::values, X::lanes), folds = Run / lanes;
  return detail::withFrames<detail::WithLanes<X, lanes>, lanes>(
      x, [](const auto &frame, auto &out) {
        for (int matrix = 0; matrix < X::values / (Rows * Columns * Run); ++matrix)
          for (int column = 0; column < Columns; ++column)
            for (int row = 0; row < Rows; ++row)
              for (int fold = 0; fold < folds; ++fold) {
                WEIR_PRAGMA(HLS pipeline II = 1)
                out.write(frame[((matrix * Rows + row) * Columns + column) * folds + fold]);
              }
      });
}

/// Repeats each pixel `Down` times by `Across` times.
template <int Down, int Across, class X> auto upsample(X &x) {
  constexpr int lanes = detail::lanesFor(X::channels, 1L * X::values * Down * Across, X::lanes);
  constexpr int folds = X::channels / lanes;
  using Y = Tensor<typename X::Element, X::height * Down, X::width * Across, X::channels, lanes>;
  return detail::withFrames<Y, lanes>(x, [](const auto &frame, auto &out) {
    for (int row = 0; row < X::height; ++row)
      for (int down = 0; down < Down; ++down)
        for (int column = 0; column < X::width; ++column)
          for (int across = 0; across < Across; ++across)
            for (int fold = 0; fold < folds; ++fold) {
              WEIR_PRAGMA(HLS pipeline II = 1)
              out.write(frame[(row * X::width + column) * folds + fold]);
            }
  });
}

namespace detail {

/// Writes `beatOf(fold)` for each beat of each pixel.
template <class Y, class Function> Y assemble(unsigned frames, Function beatOf) {
  return Y(frames, [&](auto &out) {
    for (int pixel = 0; pixel < Y::pixels; ++pixel)
      for (int fold = 0; fold < Y::channels / Y::lanes; ++fold) {
        WEIR_PRAGMA(HLS pipeline II = 1)
        out.write(beatOf(fold));
      }
  });
}

template <class Out, class X> WEIR_INLINE auto readAs(X &x) {
  const auto values = x.stream.read();
  return makeBeat<Beat<Out, X::lanes>>([&](int lane) { return values[lane]; });
}

} // namespace detail

/// Makes each pixel of the channels that `sources` lists.
template <class X, class Index, int Channels>
auto selectChannels(X &x, const Index (&sources)[Channels]) {
  WEIR_PRAGMA(HLS dataflow)
  auto &&in = detail::withLanes<X::channels>(x);
  using Y = Tensor<typename X::Element, X::height, X::width, Channels, Channels>;
  return detail::assemble<Y>(x.frames, [&](int) {
    const auto values = in.stream.read();
    return detail::makeBeat<typename Y::Word>([&](int lane) { return values[sources[lane]]; });
  });
}

/// Each pixel has the channels of `a`, then those of `b`.
template <class Out, class A, class B> auto concat(A &a, B &b) {
  WEIR_PRAGMA(HLS dataflow)
  static_assert(A::pixels == B::pixels, "the frames must have the same pixels");
  constexpr int channels = A::channels + B::channels;
  constexpr int shared =
      detail::lanesFor(detail::gcd(A::channels, B::channels), A::values + B::values, A::lanes);
  // Where the two have no time to take turns, whole pixels go side by side.
  constexpr bool takesTurns = (A::values + B::values) / shared <= detail::interval;
  auto &&first = detail::withLanes<(takesTurns ? shared : A::channels)>(a);
  auto &&second = detail::withLanes<(takesTurns ? shared : B::channels)>(b);
  using Y = Tensor<Out, A::height, A::width, channels, takesTurns ? shared : channels>;
  return detail::assemble<Y>(a.frames, [&](int fold) {
    if constexpr (takesTurns) {
      return fold < A::channels / shared ? detail::readAs<Out>(first) : detail::readAs<Out>(second);
    } else {
      const auto low = detail::readAs<Out>(first).bits;
      return typename Y::Word{(detail::readAs<Out>(second).bits, low)};
    }
  });
}

} // namespace weir

#include <weir/detail/restore_macros.h>
