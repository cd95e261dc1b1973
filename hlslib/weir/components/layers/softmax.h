// Softmax in fixed point.
#pragma once

#include <weir/detail/hide_macros.h>

#include "movement.h"
#include "pooling.h"
#include "products.h"

namespace weir {
namespace detail {

/// Gives `combine(value, number)`, with one of `numbers` for each pixel.
template <class Out, class X, class Numbers, class Combine>
auto combinePixels(X &x, Numbers &numbers, Combine combine) {
  return Tensor<Out, X::height, X::width, X::channels, X::lanes>(x.frames, [&](auto &out) {
    for (int pixel = 0; pixel < X::pixels; ++pixel) {
      const auto number = numbers.stream.read()[0];
      for (int fold = 0; fold < X::channels / X::lanes; ++fold) {
        WEIR_PRAGMA(HLS pipeline II = 1)
        const auto values = x.stream.read();
        out.write(
            makeBeat<Beat<Out, X::lanes>>([&](int lane) { return combine(values[lane], number); }));
      }
    }
  });
}

} // namespace detail

/// Over the channels of each pixel, with 2^15 for one. A value that is `(i * Fine + j) << Shift`
/// below the largest has the exponential `coarse[i] * fine[j]`, each with 2^16 for one. The last
/// entry of `coarse` serves all that are further below.
template <int Shift, class X, class A, int Coarse, class B, int Fine>
auto softmax(X &x, const A (&coarse)[Coarse], const B (&fine)[Fine]) {
  WEIR_PRAGMA(HLS dataflow)
  using T = typename X::Element;
  using Power = ap_uint<17>;
  using Sum = detail::SumOf<Power, X::channels>;
  auto &&in = detail::withLanes<detail::pixelLanes<X>>(x);
  auto values = duplicate(in);
  auto largest = detail::reduceChannels<T>(values.first, detail::lowestOf<T>(), Identity(),
                                           detail::Larger(), [](T top) { return top; });
  auto powers = detail::combinePixels<Power>(values.second, largest, [&](T value, T top) {
    const unsigned long below = ap_uint<T::width>(top - value) >> Shift;
    const unsigned far = below / Fine < Coarse ? below / Fine : Coarse - 1;
    return (detail::multiplyAlone(coarse[far], fine[below % Fine]) + (1 << 15)) >> 16;
  });
  auto copies = duplicate(powers);
  auto inverses = detail::reduceChannels<Power>(
      copies.first, Sum(0), Identity(), [](Sum a, Sum b) { return Sum(a + b); },
      [](Sum sum) { return (ap_uint<33>(1) << 32) / sum; });
  return detail::combinePixels<ap_uint<16>>(
      copies.second, inverses, [](Power power, Power inverse) {
        return (detail::multiplyAlone(power, inverse) + (1 << 16)) >> 17;
      });
}

} // namespace weir

#include <weir/detail/restore_macros.h>
