// Layers that only move values.
#pragma once

#include <weir/detail/hide_macros.h>

#include "rows.h"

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

namespace detail {

template <int Matrices, int Rows, int Columns, int Run> struct Transposition {
  static constexpr RowPlan planFor(int lanes) {
    return {Matrices,   Rows * Columns * Run / lanes, Matrices, 1, 1, 0, Columns, 1, 1, Rows,
            Run / lanes};
  }
};

template <class X, int Down, int Across> struct Upsampling {
  static constexpr RowPlan planFor(int lanes) {
    const int folds = X::channels / lanes;
    return {X::height, X::width * folds, X::height, 1, 1, 0, Down, 1, X::width, Across, folds};
  }
};

} // namespace detail

/// Takes a frame as matrices of `Rows` x `Columns` runs of `Run` values, and transposes each.
template <int Rows, int Columns, int Run, class X> auto transpose(X &x) {
  WEIR_PRAGMA(HLS dataflow)
  using Plans = detail::Transposition<X::values / (Rows * Columns * Run), Rows, Columns, Run>;
  constexpr int lanes = detail::lanesForRows(Run, X::lanes, Plans::planFor);
  auto &&in = detail::withLanes<lanes>(x);
  return detail::rows<detail::WithLanes<X, lanes>, detail::PlanWith<Plans, lanes>>(
      in, [](auto at, int matrix, int column, int, int, int row, int fold) {
        return at(((matrix * Rows + row) * Columns + column) * (Run / lanes) + fold);
      });
}

/// Repeats each pixel `Down` times by `Across` times.
template <int Down, int Across, class X> auto upsample(X &x) {
  WEIR_PRAGMA(HLS dataflow)
  using Plans = detail::Upsampling<X, Down, Across>;
  constexpr int lanes = detail::lanesForRows(X::channels, X::lanes, Plans::planFor);
  using Y = Tensor<typename X::Element, X::height * Down, X::width * Across, X::channels, lanes>;
  auto &&in = detail::withLanes<lanes>(x);
  return detail::rows<Y, detail::PlanWith<Plans, lanes>>(
      in, [](auto at, int row, int, int, int column, int, int fold) {
        return at((row * X::width + column) * (X::channels / lanes) + fold);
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
