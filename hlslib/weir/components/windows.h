// Sliding windows and pooling. An array holds any number of images, each row by row with the
// channels innermost.
#pragma once

#include <weir/detail/hide_macros.h>

#include "beat.h"

namespace weir {

/// How a window moves along one axis, with padding before and after the image.
template <int Size, int Stride = 1, int Before = 0, int After = Before, int Dilation = 1>
struct Slide {
  static constexpr int size = Size, span = (Size - 1) * Dilation + 1, padding = Before + After;
  static constexpr int stride = Stride, before = Before;

  static constexpr int placesIn(int extent) { return (extent + padding - span) / Stride + 1; }
  static WEIR_INLINE int source(int place, int tap) {
    return place * Stride + tap * Dilation - Before;
  }
};

/// An image of `Height` x `Width` x `Channels` under a window. Padding reads as `Fill`.
template <int Height, int Width, int Channels, class Down, class Across, int Fill = 0>
struct Sweep {
  using Vertical = Down;
  using Horizontal = Across;
  static constexpr int height = Height, width = Width, fill = Fill;
  static constexpr int rows = Down::size, columns = Across::size, taps = rows * columns;
  static constexpr int channels = Channels, inPixels = Height * Width;
  static constexpr int outHeight = Down::placesIn(Height), outWidth = Across::placesIn(Width);
  static constexpr int outPixels = outHeight * outWidth;
  static_assert(Height + Down::padding >= Down::span && Width + Across::padding >= Across::span,
                "the window must fit the padded image");

  /// A place in the output.
  struct Position {
    int image, y, x;

    WEIR_INLINE int index() const { return (image * outHeight + y) * outWidth + x; }
    WEIR_INLINE int row(int down) const { return Down::source(y, down); }
    WEIR_INLINE int column(int across) const { return Across::source(x, across); }
    WEIR_INLINE bool isInside(int down, int across) const {
      return row(down) >= 0 && row(down) < Height && column(across) >= 0 && column(across) < Width;
    }
    template <class In, int Beats>
    WEIR_INLINE In tap(const In (&in)[Beats], int down, int across, int fold) const {
      In beat = Fill == 0 ? In{0} : detail::makeBeat<In>([](int) { return Fill; });
      if (isInside(down, across))
        beat = in[((image * Height + row(down)) * Width + column(across)) * (Channels / In::lanes) +
                  fold];
      return beat;
    }
  };

  /// Visits each place in the output of an array of `Beats` beats of type `In`.
  template <class In, int Beats, class Visit> static void scan(Visit visit) {
    static_assert(Channels % In::lanes == 0 && Beats * In::lanes % (inPixels * Channels) == 0,
                  "beats must make whole pixels, and the input whole images");
    for (int image = 0; image < Beats * In::lanes / (inPixels * Channels); ++image)
      for (int y = 0; y < outHeight; ++y)
        for (int x = 0; x < outWidth; ++x)
          visit(Position{image, y, x});
  }
};

/// The same with a square window, and padding that is alike on all sides.
template <int Height, int Width, int Channels, int Size, int Stride = 1, int Padding = 0,
          int Dilation = 1>
struct Geometry : Sweep<Height, Width, Channels, Slide<Size, Stride, Padding, Padding, Dilation>,
                        Slide<Size, Stride, Padding, Padding, Dilation>> {
  static constexpr int size = Size;
};

namespace detail {

/// Calls `emit(index, beat)` for each beat of each window.
template <class G, class Out, class In, int InBeats, class Emit>
void emitWindows(const In (&in)[InBeats], Emit emit) {
  constexpr int folds = G::channels / In::lanes, ratio = Out::lanes / In::lanes;
  // What one output beat holds.
  constexpr int parts = ratio >= folds ? folds : 1;
  constexpr int columns = ratio >= G::columns * folds ? G::columns : 1;
  constexpr int rows = ratio >= G::taps * folds ? G::rows : 1;
  static_assert(Out::lanes == rows * columns * parts * In::lanes,
                "an output beat must hold an input beat, a pixel, a window's row or a window");
  constexpr int bits = decltype(In::bits)::width;

  G::template scan<In, InBeats>([&](typename G::Position at) {
    for (int down = 0; down < G::rows / rows; ++down)
      for (int across = 0; across < G::columns / columns; ++across)
        for (int fold = 0; fold < folds / parts; ++fold) {
          WEIR_PRAGMA(HLS pipeline II = 1)
          Out beat{0};
          for (int i = 0; i < rows; ++i)
            for (int j = 0; j < columns; ++j)
              for (int part = 0; part < parts; ++part) {
                const int low = ((i * columns + j) * parts + part) * bits;
                beat.bits(low + bits - 1, low) = at.tap(in, down + i, across + j, fold + part).bits;
              }
          const int row = at.index() * (G::rows / rows) + down;
          emit((row * (G::columns / columns) + across) * (folds / parts) + fold, beat);
        }
  });
}

/// Reads a beat from all taps of each window at once, and calls `visit(taps, position, fold)`.
template <class G, class In, int InBeats, class Visit>
void visitWindows(const In (&in)[InBeats], Visit visit) {
  G::template scan<In, InBeats>([&](typename G::Position at) {
    for (int fold = 0; fold < G::channels / In::lanes; ++fold) {
      WEIR_PRAGMA(HLS pipeline II = 1)
      In taps[G::rows][G::columns];
      for (int down = 0; down < G::rows; ++down)
        for (int across = 0; across < G::columns; ++across)
          taps[down][across] = at.tap(in, down, across, fold);
      visit(taps, at, fold);
    }
  });
}

/// `combine(total, value, isInside)` runs over each channel of each window, and
/// `finish(channel, total)` ends it. `emit(index, beat)` takes the results.
template <class G, class Out, class Total, class In, int InBeats, class Combine, class Finish,
          class Emit>
void pool(const In (&in)[InBeats], Total start, Combine combine, Finish finish, Emit emit) {
  static_assert(In::lanes == Out::lanes, "the input and the output must have the same lanes");
  visitWindows<G>(in, [&](const auto &taps, typename G::Position at, int fold) {
    emit(at.index() * (G::channels / In::lanes) + fold, makeBeat<Out>([&](int lane) {
           Total total = start;
           for (int down = 0; down < G::rows; ++down)
             for (int across = 0; across < G::columns; ++across)
               total = combine(total, taps[down][across][lane], at.isInside(down, across));
           return finish(fold * In::lanes + lane, total);
         }));
  });
}

template <class T> WEIR_INLINE T lowestOf() {
  T lowest = 0;
  lowest[T::width - 1] = T::sign_flag;
  return lowest;
}

template <class G, class Out, class In, int InBeats, class Emit>
void emitMaxima(const In (&in)[InBeats], Emit emit) {
  using T = typename In::Element;
  pool<G, Out>(
      in, lowestOf<T>(),
      [](T best, T value, bool isInside) {
        const T candidate = isInside ? value : lowestOf<T>();
        return candidate > best ? candidate : best;
      },
      [](int, T best) { return best; }, emit);
}

template <class G, int InBeats, class Out, int OutBeats> auto pixelStorer(Out (&out)[OutBeats]) {
  static_assert(1LL * OutBeats * G::inPixels == 1LL * InBeats * G::outPixels,
                "the output must hold a pixel for every window of the input");
  return [&out](int index, const Out &beat) { out[index] = beat; };
}

} // namespace detail

/// Sends each window row by row, channels innermost: the vectors of a convolution's `mvau`. An
/// output beat is as wide as an input beat, a pixel, a row of the window, or the whole window.
template <class G, class In, int InBeats, class Out, int OutBeats>
void windows(const In (&in)[InBeats], Out (&out)[OutBeats]) {
  static_assert(1LL * OutBeats * Out::lanes * G::inPixels ==
                    1LL * InBeats * In::lanes * G::outPixels * G::taps,
                "the output must hold every window of the input");
  detail::emitWindows<G, Out>(in, [&out](int index, const Out &beat) { out[index] = beat; });
}

/// Padding never wins.
template <class G, class In, int InBeats, class Out, int OutBeats>
void maxPool(const In (&in)[InBeats], Out (&out)[OutBeats]) {
  detail::emitMaxima<G, Out>(in, detail::pixelStorer<G, InBeats>(out));
}

/// Divides by the window's whole size, toward zero.
template <class G, class In, int InBeats, class Out, int OutBeats>
void averagePool(const In (&in)[InBeats], Out (&out)[OutBeats]) {
  using Sum = detail::SumOf<typename In::Element, G::taps>;
  detail::pool<G, Out>(
      in, Sum(0), [](Sum sum, typename In::Element value, bool) { return Sum(sum + value); },
      [](int, Sum sum) { return sum / G::taps; }, detail::pixelStorer<G, InBeats>(out));
}

} // namespace weir

#include <weir/detail/restore_macros.h>
