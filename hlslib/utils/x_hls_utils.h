// `hls::numeric_limits`, `fp_struct` and small templates, from Vitis HLS' header of this name.
#pragma once

#include "../weir/detail/hide_macros.h"

#include "../ap_fixed.h"
#include "../hls_half.h"
#include "../weir/detail/fp_struct.h"
#include "../weir/detail/limits.h"

/// Vitis keeps a register here. weir's scheduler places its own.
template <class T> WEIR_INLINE T reg(T x) { return x; }

template <unsigned Base, unsigned Exponent> struct Power {
  static constexpr unsigned Value = Base * Power<Base, Exponent - 1>::Value;
};
template <unsigned Base> struct Power<Base, 0> {
  static constexpr unsigned Value = 1;
};

template <unsigned Number> struct UnsignedBitWidth {
  static constexpr unsigned Value = 32 - __builtin_clz(Number | 1);
};
template <unsigned Number> struct BitWidth {
  static constexpr unsigned Value = UnsignedBitWidth<Number>::Value + 1;
};

template <class T, class = void> struct Type_BitWidth {
  static constexpr unsigned Value = 8 * sizeof(T);
};
template <class T> struct Type_BitWidth<T, decltype(void(weir::detail::ClassFormat<T>()))> {
  static constexpr unsigned Value = T::width;
};

#include "../weir/detail/restore_macros.h"
