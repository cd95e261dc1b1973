// `hls::numeric_limits`.
#pragma once

#include "fixed.h"

#include <limits>

namespace hls {

template <class T, class = void> struct numeric_limits : std::numeric_limits<T> {};

/// Unlike a `float`'s, the `min()` of a fixed-point number is its lowest value.
template <class T> struct numeric_limits<T, decltype(void(weir::detail::ClassFormat<T>()))> {
  WEIR_INLINE static T min() {
    return fromPattern(ap_uint<T::width>(T::sign_flag) << (T::width - 1));
  }
  WEIR_INLINE static T max() { return fromPattern(~min().range()); }
  WEIR_INLINE static T epsilon() { return fromPattern(1); }

private:
  WEIR_INLINE static T fromPattern(ap_uint<T::width> pattern) {
    return {weir::detail::FromBits(), pattern.V};
  }
};

} // namespace hls
