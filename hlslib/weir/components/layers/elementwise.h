// Layers that treat each value by itself.
#pragma once

#include <weir/detail/hide_macros.h>

#include "scaling.h"
#include "tensor.h"

namespace weir {
namespace detail {

/// Has lanes within a pixel, or whole pixels where one a cycle is too slow.
template <class T, class X>
using Mapped =
    Tensor<T, X::height, X::width, X::channels,
           (X::pixels <= interval ? pixelLanes<X> : X::channels * lanesFor(X::pixels, X::pixels))>;

/// `next()` takes the inputs of a beat, and returns a function of a channel and a lane.
template <class Y, class Next> Y elementwise(unsigned frames, Next next) {
  constexpr int folds = larger<Y::channels / Y::lanes, 1>;
  return Y(frames, [&](auto &out) {
    for (int pixel = 0; pixel < Y::beats / folds; ++pixel)
      for (int fold = 0; fold < folds; ++fold) {
        WEIR_PRAGMA(HLS pipeline II = 1)
        const auto valueOf = next();
        out.write(makeBeat<typename Y::Word>([&](int lane) {
          return valueOf(fold * Y::lanes + (Y::lanes > Y::channels ? lane % Y::channels : lane),
                         lane);
        }));
      }
  });
}

} // namespace detail

template <class Out, class X, class Activation> auto activate(X &x, Activation activation) {
  WEIR_PRAGMA(HLS dataflow)
  using Y = detail::Mapped<Out, X>;
  auto &&in = detail::withLanes<Y::lanes>(x);
  return detail::elementwise<Y>(x.frames, [&] {
    return [&, values = in.stream.read()](int channel, int lane) {
      return activation(channel, values[lane]);
    };
  });
}

/// Applies `combine(channel, a, b)` to the values of two frames of one size.
template <class Sum, class Out = Sum, class A, class B, class Combine, class Activation = Identity>
auto merge(A &a, B &b, Combine combine, Activation activation = {}) {
  WEIR_PRAGMA(HLS dataflow)
  static_assert(A::values == B::values, "the frames must have the same size");
  using Y = detail::Mapped<Out, A>;
  auto &&first = detail::withLanes<Y::lanes>(a);
  auto &&second = detail::withLanes<Y::lanes>(b);
  return detail::elementwise<Y>(a.frames, [&] {
    return [&, p = first.stream.read(), q = second.stream.read()](int channel, int lane) {
      return activation(channel, Sum(combine(channel, p[lane], q[lane])));
    };
  });
}

/// For `merge`: `a + b`.
WEIR_INLINE auto plainSum() {
  return [](int, auto a, auto b) { return a + b; };
}

/// For `merge`: `a * factors[channel][0] + b * factors[channel][1]`.
template <class Table> WEIR_INLINE auto weightedSum(const Table &factors) {
  return [&factors](int channel, auto a, auto b) {
    return detail::multiplyAlone(a, detail::rowOf(factors, channel)[0]) +
           detail::multiplyAlone(b, detail::rowOf(factors, channel)[1]);
  };
}

/// For `merge`: `a * b`.
WEIR_INLINE auto plainProduct() {
  return [](int, auto a, auto b) { return detail::multiplyAlone(a, b); };
}

} // namespace weir

#include <weir/detail/restore_macros.h>
