// The functions of Vitis HLS' header of this name: <cmath> and some of OpenCL in namespace `hls`,
// for floating-point, fixed-point and integer types. docs/reference/library.md states their
// accuracy.
#pragma once

#include "weir/detail/hide_macros.h"

#include "ap_fixed.h"
#include "hls_half.h"
#include "weir/detail/fp_struct.h"
#include "weir/detail/math_fixed.h"
#include "weir/detail/math_floating.h"

namespace hls {

template <class T, class Result> WEIR_INLINE void sincos(T x, Result *sine, Result *cosine) {
  *sine = hls::sin(x);
  *cosine = hls::cos(x);
}
template <class T> WEIR_INLINE T mad(T x, T y, T z) { return hls::fma(x, y, z); }

template <class T> WEIR_INLINE bool isequal(T x, T y) { return x == y; }
template <class T> WEIR_INLINE bool isnotequal(T x, T y) { return x != y; }

// The empty pack lets `std::max`, or a program's own, win where both are in scope.
template <class T, class... None> WEIR_INLINE T max(T x, T y, None...) { return x > y ? x : y; }
template <class T, class... None> WEIR_INLINE T min(T x, T y, None...) { return x < y ? x : y; }

} // namespace hls

#include "weir/detail/restore_macros.h"
