// Integers and fixed-point numbers of any width, with the interface of Vitis HLS' header of this
// name. docs/reference/library.md lists the differences.
#pragma once

#include "weir/detail/hide_macros.h"

#ifndef AP_INT_MAX_W
#define AP_INT_MAX_W 1024
#endif

#include "weir/detail/fixed.h"
#include "weir/detail/host.h"

// Vitis' header lets these slip out, and code has come to count on them.
#ifndef AP_MAX
#define AP_MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#ifndef AP_MIN
#define AP_MIN(a, b) ((a) < (b) ? (a) : (b))
#endif
#ifndef AP_ABS
#define AP_ABS(a) ((a) >= 0 ? (a) : -(a))
#endif

WEIR_INLINE unsigned floatToRawBits(float x) { return __builtin_bit_cast(unsigned, x); }
WEIR_INLINE ap_ulong doubleToRawBits(double x) { return __builtin_bit_cast(ap_ulong, x); }
WEIR_INLINE float rawBitsToFloat(unsigned long bits) {
  return __builtin_bit_cast(float, unsigned(bits));
}
WEIR_INLINE double rawBitsToDouble(ap_ulong bits) { return __builtin_bit_cast(double, bits); }

#include "weir/detail/restore_macros.h"
