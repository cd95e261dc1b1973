// Dense layers and convolutions. Sums wrap around in `Sum`, so only the final one need fit.
#pragma once

#include <weir/detail/hide_macros.h>

#include "../matrices.h"
#include "../windows.h"
#include "products.h"
#include "tensor.h"

namespace weir {

/// A sliding window. Padding reads as `Fill`.
template <class Down, class Across = Down, int Fill = 0> struct Window {
  template <class X> using Over = Sweep<X::height, X::width, X::channels, Down, Across, Fill>;
};

namespace detail {

struct Folding {
  int simd, pe;
};

/// The lanes of least cost that take at most `cycles` for a vector, which arrives in beats of
/// `given` lanes. Costs are in LUTs. If `simd` does not divide the columns, they are padded.
constexpr Folding chooseFolding(int rows, int columns, long cycles, int given, int productCost,
                                int rowCost, int columnCost) {
  Folding best{columns, rows};
  long least = -1;
  for (int pe = 1; pe <= rows; pe = pe == rows ? pe + 1 : divisorFrom(rows, pe + 1)) {
    const long folds = cycles / (rows / pe);
    if (folds == 0)
      continue;
    const long needed = divideUp(columns, folds);
    int simd = needed <= given ? divisorFrom(given, needed) : divideUp(needed, given) * given;
    // Padding also takes cycles of the width converter.
    while (simd > given && columns % simd != 0 && divideUp(columns, simd) * (simd / given) > cycles)
      simd += given;
    const long cost = 1L * simd * pe * productCost + 1L * pe * rowCost + 1L * simd * columnCost +
                      (simd == given ? 0 : 40);
    if (least < 0 || cost < least) {
      least = cost;
      best = {simd, pe};
    }
  }
  return best;
}

/// Vectors of `Columns` values in beats of `Lanes`, the last filled up with zeros.
template <int Lanes, int Columns, class X> decltype(auto) asVectors(X &x) {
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
            for (int row = 0; row < pe; ++row)
              for (int lane = 0; lane < simd; ++lane) {
                // Padding is zero, and so unlike a bipolar weight of one.
                W weight = Kind == Coding::Bipolar;
                if (Columns % simd == 0 || fold * simd + lane < Columns)
                  weight = weights.at[first + row][fold * simd + lane];
                sums[row] += multiply<Kind>(weight, values[lane]);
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
  constexpr int bits = X::Element::width;
  constexpr int given =
      Columns % X::lanes == 0 ? X::lanes : lanesFor(Columns, X::values, gcd(Columns, X::lanes));
  constexpr Folding folding =
      chooseFolding(Rows / Groups, Columns, interval / (Height * Width * Groups), given,
                    2 * (W::width + bits), Sum::width * (3 + smaller<Out::width, 8>), 2 * bits);
  auto &&whole = withLanes<(Columns % folding.simd == 0 ? X::lanes : given)>(x);
  auto &&in = asVectors<folding.simd, Columns>(whole);
  return matrix<Tensor<Out, Height, Width, Rows, folding.pe>, Sum, Groups>(in, weights, activation);
}

/// The lanes of the beats that `windows` takes and gives.
template <class G, int Groups> constexpr Folding chooseWindowLanes(int given) {
  const int channels = G::channels / Groups;
  const long in = 1L * G::inPixels * G::channels, out = 1L * G::outPixels * G::taps * G::channels;
  if (out / channels <= interval) {
    const int lanes = lanesFor(channels, in > out ? in : out, given);
    return {lanes, lanes};
  }
  return {channels, channels * (out / channels / G::columns <= interval ? G::columns : G::taps)};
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
            for (int i = 0; i < depth; ++i)
              sum += multiply<Kind>(weights.at[row][(down * G::columns + across) * depth + i],
                                    taps[down][across][lane / filters * depth + i]);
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

template <class Shape, class Sum, class Out, class X, Coding Kind, class W, int Rows, int Columns,
          class Activation>
auto convolve(X &x, Weights<Kind, W, Rows, Columns> weights, Activation activation) {
  using G = typename Shape::template Over<X>;
  constexpr int groups = G::taps * X::channels / Columns;
  static_assert(groups * Columns == G::taps * X::channels && X::channels % groups == 0,
                "a row of weights must hold the window of a group of channels");
  if constexpr (groups > 1 &&
                1L * larger<G::inPixels, G::outPixels * G::taps> * groups > interval) {
    return convolveGroups<G, Sum, Out, groups>(x, weights, activation);
  } else {
    WEIR_PRAGMA(HLS dataflow)
    constexpr Folding lanes = chooseWindowLanes<G, groups>(X::lanes);
    using Patches =
        Tensor<typename X::Element, G::outHeight, G::outWidth, groups * Columns, lanes.pe>;
    auto patches = withFrames<Patches, lanes.simd>(x, [](const auto &frame, auto &out) {
      emitWindows<G, typename Patches::Word, groups>(frame, writerOf(out));
    });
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
