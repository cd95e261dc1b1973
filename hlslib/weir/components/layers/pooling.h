// Layers that reduce a window, an image or the channels of a pixel.
#pragma once

#include <weir/detail/hide_macros.h>

#include "../activations.h"
#include "../windows.h"
#include "tensor.h"

namespace weir {
namespace detail {

template <class G, class T, class X>
using Pooled =
    Tensor<T, G::outHeight, G::outWidth, X::channels,
           lanesFor(X::channels, 1L * larger<G::inPixels, G::outPixels> * X::channels, X::lanes)>;

/// Keeps one total for each channel, and no pixel.
template <class Total, class Out, class X, class Combine, class Activation>
auto poolImage(X &x, Total start, Combine combine, Activation activation) {
  constexpr int folds = X::channels / X::lanes;
  using Totals = Beat<Total, X::lanes>;
  return Tensor<Out, 1, 1, X::channels, X::lanes>(x.frames, [&](auto &out) {
    Totals totals[folds];
    for (int pixel = 0; pixel < X::pixels; ++pixel)
      for (int fold = 0; fold < folds; ++fold) {
        WEIR_PRAGMA(HLS pipeline II = 1)
        const auto values = x.stream.read();
        const Totals before =
            pixel == 0 ? makeBeat<Totals>([&](int) { return start; }) : totals[fold];
        const Totals after =
            makeBeat<Totals>([&](int lane) { return combine(before[lane], values[lane]); });
        totals[fold] = after;
        if (pixel == X::pixels - 1)
          out.write(makeBeat<Beat<Out, X::lanes>>(
              [&](int lane) { return activation(fold * X::lanes + lane, after[lane]); }));
      }
  });
}

/// Gives `finish(total)` for each pixel, where `total` combines `term(channel, value)`.
template <class Out, class X, class Total, class Term, class Combine, class Finish>
auto reduceChannels(X &x, Total start, Term term, Combine combine, Finish finish) {
  return Tensor<Out, X::height, X::width, 1, 1>(x.frames, [&](auto &out) {
    for (int pixel = 0; pixel < X::pixels; ++pixel) {
      Total total = start;
      for (int fold = 0; fold < X::channels / X::lanes; ++fold) {
        WEIR_PRAGMA(HLS pipeline II = 1)
        const auto values = x.stream.read();
        for (int lane = 0; lane < X::lanes; ++lane)
          total = combine(total, Total(term(fold * X::lanes + lane, values[lane])));
      }
      out.write(makeBeat<Beat<Out, 1>>([&](int) { return finish(total); }));
    }
  });
}

struct Larger {
  template <class T> WEIR_INLINE T operator()(T a, T b) const { return a > b ? a : b; }
};

} // namespace detail

/// Padding never wins.
template <class Shape, class X> auto maxPool(X &x) {
  using G = typename Shape::template Over<X>;
  using Y = detail::Pooled<G, typename X::Element, X>;
  return detail::withFrames<Y, Y::lanes>(x, [](const auto &frame, auto &out) {
    detail::emitMaxima<G, typename Y::Word>(frame, detail::writerOf(out));
  });
}

/// An average is a sum, with the division left to the activation.
template <class Shape, class Sum, class Out = Sum, class X, class Activation = Identity>
auto sumPool(X &x, Activation activation = {}) {
  using G = typename Shape::template Over<X>;
  using Y = detail::Pooled<G, Out, X>;
  return detail::withFrames<Y, Y::lanes>(x, [&](const auto &frame, auto &out) {
    detail::pool<G, typename Y::Word>(
        frame, Sum(0), [](Sum sum, auto value, bool) { return Sum(sum + value); }, activation,
        detail::writerOf(out));
  });
}

template <class X> auto globalMaxPool(X &x) {
  WEIR_PRAGMA(HLS dataflow)
  using T = typename X::Element;
  auto &&in = detail::withLanes<detail::pixelLanes<X>>(x);
  return detail::poolImage<T, T>(in, detail::lowestOf<T>(), detail::Larger(), Identity());
}

template <class Sum, class Out = Sum, class X, class Activation = Identity>
auto globalSumPool(X &x, Activation activation = {}) {
  WEIR_PRAGMA(HLS dataflow)
  auto &&in = detail::withLanes<detail::pixelLanes<X>>(x);
  return detail::poolImage<Sum, Out>(
      in, 0, [](Sum sum, auto value) { return sum + value; }, activation);
}

/// The first largest channel of each pixel.
template <class X> auto argmax(X &x) {
  WEIR_PRAGMA(HLS dataflow)
  using T = typename X::Element;
  using Index = ap_uint<detail::larger<detail::ceilLog2(X::channels), 1>>;
  // A value above its inverted position makes this a plain maximum, which becomes a tree.
  using Key = ap_uint<T::width + Index::width>;
  auto &&in = detail::withLanes<detail::pixelLanes<X>>(x);
  return detail::reduceChannels<Index>(
      in, Key(0),
      [](int channel, T value) {
        return (ap_uint<T::width>(value ^ detail::lowestOf<T>()), Index(~channel));
      },
      detail::Larger(), [](Key best) { return ~best; });
}

} // namespace weir

#include <weir/detail/restore_macros.h>
