// Dense layers and convolutions. Sums wrap around in `Sum`, so only the final one need fit.
#pragma once

#include <weir/detail/hide_macros.h>

#include "../matrices.h"
#include "../windows.h"
#include "elementwise.h"
#include "rows.h"

namespace weir {

/// A sliding window. Padding reads as `Fill`.
template <class Down, class Across = Down, int Fill = 0> struct Window {
  template <class X> using Over = Sweep<X::height, X::width, X::channels, Down, Across, Fill>;
};

namespace detail {

struct Folding {
  int simd, pe;
  /// The activation is a layer of its own, with fewer lanes.
  bool isSplit;
};

/// In LUTs.
struct Costs {
  /// Of a product in LUTs, or of a DSP block that `packing` rows share.
  int product, packing;
  int sum, activation;
  /// Of keeping a value of the vector.
  int column;
  /// Of a cycle of latency.
  double cycle;
};

/// The lanes of least cost that take at most `cycles` for a vector, which arrives in beats of
/// `given` lanes. If `simd` does not divide the columns, they are padded.
constexpr Folding chooseFolding(int rows, int columns, long cycles, int given, Costs costs) {
  constexpr int taskCost = 40;
  const int leastActivations = divisorFrom(rows, divideUp(rows, cycles == 0 ? 1 : cycles));
  Folding best{columns, rows, false};
  double least = -1;
  for (int pe = 1; pe <= rows; pe = pe == rows ? pe + 1 : divisorFrom(rows, pe + 1))
    for (long folds = cycles / (rows / pe), tries = 0; folds != 0 && tries < 3;
         folds /= 2, ++tries) {
      const long needed = divideUp(columns, folds);
      int simd = needed <= given ? divisorFrom(given, needed) : divideUp(needed, given) * given;
      // Padding also takes cycles of the width converter.
      while (columns % simd != 0 && divideUp(columns, simd) * (simd / given) > cycles)
        simd += given;
      const double joined = 1.0 * pe * costs.activation;
      const double split =
          1.0 * pe * costs.sum + 1.0 * leastActivations * costs.activation + 3 * taskCost;
      const bool isSplit = split < joined && pe > 2 * leastActivations;
      const double cost = 1.0 * simd * divideUp(pe, costs.packing) * costs.product +
                          1.0 * pe * costs.sum + (isSplit ? split : joined) +
                          (pe == rows ? 0 : (simd + columns / 64.0) * costs.column) +
                          (simd == given ? 0 : taskCost + 0.5 * simd * costs.column) +
                          6.0 * pe * (divideUp(columns, simd) * simd - columns) +
                          costs.cycle * divideUp(columns, simd) * (rows / pe);
      if (least < 0 || cost < least) {
        least = cost;
        best = {simd, pe, isSplit};
      }
    }
  return best;
}

/// A dense layer may spend a few LUTs to end sooner: its time is all latency.
template <class W, class T, class Sum, class Out, class Activation>
constexpr Folding foldMatrix(int rows, int columns, long vectors, int given) {
  constexpr int bits = W::width + T::width, blockCost = 60;
  constexpr bool usesBlocks = smaller<W::width, T::width> >= WEIR_DSP_BITS;
  // More than a few bits come from a multiplier, and fewer from a comparator each.
  constexpr int activation = __is_same(Activation, Identity) ? 0
                             : Out::width > 4                ? 24 * Sum::width
                                                             : Out::width * (Sum::width + 4);
  return chooseFolding(rows, columns, interval / vectors, given,
                       {usesBlocks ? blockCost : 2 * bits,
                        !usesBlocks  ? 1
                        : bits <= 8  ? 4
                        : bits <= 16 ? 2
                                     : 1,
                        3 * Sum::width / 2, activation, 2 * T::width,
                        vectors == 1 ? 256.0 / interval : 0});
}

/// Vectors of `Columns` values in beats of `Lanes`, the last filled up with zeros.
template <int Lanes, int Columns, class X> decltype(auto) widen(X &x) {
  constexpr int padded = divideUp(Columns, Lanes) * Lanes;
  if constexpr (padded == Columns)
    return withLanes<Lanes>(x);
  else
    return convertLanes<Tensor<typename X::Element, 1, X::values / Columns, padded, Lanes>,
                        Columns>(x);
}

/// The matrix-vector unit. Each of `Groups` vectors in turn meets its own share of the rows.
template <class Y, class Sum, int Groups, class X, Coding Kind, class W, int Rows, int Columns,
          class Activation>
Y matrix(X &x, Weights<Kind, W, Rows, Columns> weights, Activation activation) {
  constexpr int simd = X::lanes, pe = Y::lanes;
  constexpr int folds = divideUp(Columns, simd), bands = Rows / Groups / pe;
  return Y(x.frames, [&](auto &out) {
    typename X::Word vector[folds];
    for (int pixel = 0; pixel < Y::pixels; ++pixel)
      for (int group = 0; group < Groups; ++group)
        for (int band = 0; band < bands; ++band) {
          const int first = (group * bands + band) * pe;
          Sum sums[pe];
          clear(sums);
          for (int fold = 0; fold < folds; ++fold) {
            WEIR_PRAGMA(HLS pipeline II = 1)
            typename X::Word values;
            if (band == 0)
              vector[fold] = values = x.stream.read();
            else
              values = vector[fold];
            for (int row = 0; row < pe; ++row) {
              WEIR_PRAGMA(HLS unroll)
              const auto weightAt = [&](int lane) {
                // Padding is zero, which a bipolar weight of one does not agree with.
                W weight = Kind == Coding::Bipolar;
                if (Columns % simd == 0 || fold * simd + lane < Columns)
                  weight = weights.at[first + row][fold * simd + lane];
                return weight;
              };
              accumulate<Kind, folds * bands * Groups == 1, simd>(
                  sums[row], weightAt, [&](int lane) { return values[lane]; });
            }
          }
          out.write(makeBeat<typename Y::Word>(
              [&](int row) { return activation(first + row, sums[row]); }));
        }
  });
}

template <class Sum, class Out, int Height, int Width, int Groups, class X, Coding Kind, class W,
          int Rows, int Columns, class Activation>
auto multiplyVectors(X &x, Weights<Kind, W, Rows, Columns> weights, Activation activation) {
  WEIR_PRAGMA(HLS dataflow)
  static_assert(X::values == Height * Width * Groups * Columns, "the weights must fit the input");
  constexpr int given =
      Columns % X::lanes == 0 ? X::lanes : lanesFor(Columns, X::values, gcd(Columns, X::lanes));
  constexpr Folding folding = foldMatrix<W, typename X::Element, Sum, Out, Activation>(
      Rows / Groups, Columns, Height * Width * Groups, given);
  auto &&whole = withLanes<(Columns % folding.simd == 0 ? X::lanes : given)>(x);
  auto &&in = widen<folding.simd, Columns>(whole);
  if constexpr (folding.isSplit) {
    auto sums =
        matrix<Tensor<Sum, Height, Width, Rows, folding.pe>, Sum, Groups>(in, weights, Identity());
    return activate<Out>(sums, activation);
  } else {
    return matrix<Tensor<Out, Height, Width, Rows, folding.pe>, Sum, Groups>(in, weights,
                                                                             activation);
  }
}

/// Takes all taps of some whole groups in each cycle.
template <class G, class Sum, class Out, int Groups, class X, Coding Kind, class W, int Rows,
          int Columns, class Activation>
auto convolveGroups(X &x, Weights<Kind, W, Rows, Columns> weights, Activation activation) {
  constexpr int depth = X::channels / Groups, filters = Rows / Groups;
  constexpr int groups = lanesFor(Groups, 1L * larger<G::inPixels, G::outPixels> * Groups);
  using Y = Tensor<Out, G::outHeight, G::outWidth, Rows, groups * filters>;
  return withFrames<Y, groups * depth>(x, [&](const auto &frame, auto &out) {
    visitWindows<G>(frame, [&](const auto &taps, auto, int fold) {
      out.write(makeBeat<typename Y::Word>([&](int lane) {
        const int row = fold * Y::lanes + lane;
        Sum sum = 0;
        for (int down = 0; down < G::rows; ++down)
          for (int across = 0; across < G::columns; ++across)
            accumulate<Kind, groups == Groups, depth>(
                sum,
                [&](int i) { return weights.at[row][(down * G::columns + across) * depth + i]; },
                [&](int i) { return taps[down][across][lane / filters * depth + i]; });
        return activation(row, sum);
      }));
    });
  });
}

template <class T, int Rows, int Columns> WEIR_INLINE auto weightsOf(const T (&at)[Rows][Columns]) {
  return Weights<Coding::Plain, T, Rows, Columns>{at};
}
template <Coding Kind, class T, int Rows, int Columns>
WEIR_INLINE auto weightsOf(Weights<Kind, T, Rows, Columns> weights) {
  return weights;
}

/// Sends each window tap by tap, and group by group. A signal of one row counts as a column.
template <class G, int Groups> struct SerialWindows {
  static constexpr bool isLine =
      G::height == 1 && G::rows == 1 && G::outHeight == 1 && G::Vertical::before == 0;
  using Down = Choose<isLine, typename G::Horizontal, typename G::Vertical>;
  using Across = Choose<isLine, Slide<1>, typename G::Horizontal>;
  static constexpr int height = isLine ? G::width : G::height, width = isLine ? 1 : G::width;
  static constexpr int depth = G::channels / Groups;

  static constexpr RowPlan planFor(int lanes) {
    return {height,
            width * G::channels / lanes,
            Down::placesIn(height),
            Down::span,
            Down::stride,
            Down::before,
            Across::placesIn(width),
            Groups,
            Down::size,
            Across::size,
            depth / lanes};
  }

  template <class X> static auto of(X &x) {
    WEIR_PRAGMA(HLS dataflow)
    constexpr int lanes = lanesForRows(depth, X::lanes, planFor);
    using Y = Tensor<typename X::Element, G::outHeight, G::outWidth, G::taps * G::channels, lanes>;
    auto &&in = withLanes<lanes>(x);
    return rows<Y, PlanWith<SerialWindows, lanes>>(
        in, [](auto at, int y, int place, int group, int down, int across, int fold) {
          const int row = Down::source(y, down), column = Across::source(place, across);
          auto beat = makeBeat<typename Y::Word>([](int) { return G::fill; });
          if (row >= 0 && row < height && column >= 0 && column < width)
            beat = at(((row * width + column) * Groups + group) * (depth / lanes) + fold);
          return beat;
        });
  }
};

/// A line buffer gives a whole window in each cycle.
template <class G, class X> auto wholeWindows(X &x) {
  constexpr int values = G::taps * G::channels;
  using Y = Tensor<typename X::Element, G::outHeight, G::outWidth, values, values>;
  return withFrames<Y, G::channels>(x, [](const auto &frame, auto &out) {
    emitWindows<G, typename Y::Word>(frame, writerOf(out));
  });
}

/// The bits of a window that is given whole, though the rate does not call for that.
constexpr int widestWindow = 1024;

template <class Shape, class Sum, class Out, class X, Coding Kind, class W, int Rows, int Columns,
          class Activation>
auto convolve(X &x, Weights<Kind, W, Rows, Columns> weights, Activation activation) {
  WEIR_PRAGMA(HLS dataflow)
  using G = typename Shape::template Over<X>;
  using T = typename X::Element;
  constexpr int groups = G::taps * X::channels / Columns;
  static_assert(groups * Columns == G::taps * X::channels && X::channels % groups == 0,
                "a row of weights must hold the window of a group of channels");
  using Serial = SerialWindows<G, groups>;
  constexpr bool isUrgent = Serial::planFor(Serial::depth).cycles() > interval;
  if constexpr (groups > 1 && isUrgent) {
    return convolveGroups<G, Sum, Out, groups>(x, weights, activation);
  } else if constexpr (isUrgent ||
                       (groups == 1 && Columns * T::width <= widestWindow &&
                        foldMatrix<W, T, Sum, Out, Activation>(Rows, Columns, G::outPixels, Columns)
                                .simd == Columns)) {
    auto patches = wholeWindows<G>(x);
    return multiplyVectors<Sum, Out, G::outHeight, G::outWidth, 1>(patches, weights, activation);
  } else {
    auto patches = Serial::of(x);
    return multiplyVectors<Sum, Out, G::outHeight, G::outWidth, groups>(patches, weights,
                                                                        activation);
  }
}

} // namespace detail

/// Multiplies the whole frame, as one vector, by `weights[Rows][Columns]`.
template <class Sum, class Out = Sum, class X, class Table, class Activation = Identity>
auto dense(X &x, const Table &weights, Activation activation = {}) {
  return detail::multiplyVectors<Sum, Out, 1, 1, 1>(x, detail::weightsOf(weights), activation);
}

/// Multiplies each pixel by `weights[Rows][Channels]`.
template <class Sum, class Out = Sum, class X, class Table, class Activation = Identity>
auto pointwise(X &x, const Table &weights, Activation activation = {}) {
  return detail::multiplyVectors<Sum, Out, X::height, X::width, 1>(x, detail::weightsOf(weights),
                                                                   activation);
}

/// Each row of `weights` holds a window, row by row with the channels innermost. Rows that hold
/// only a share of the channels make the convolution grouped or depthwise.
template <class Shape, class Sum, class Out = Sum, class X, class Table,
          class Activation = Identity>
auto conv(X &x, const Table &weights, Activation activation = {}) {
  return detail::convolve<Shape, Sum, Out>(x, detail::weightsOf(weights), activation);
}

} // namespace weir

#include <weir/detail/restore_macros.h>
