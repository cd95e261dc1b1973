// A kernel may count on the standard headers that Vitis' `ap_int.h` brings along.
// RUN: %weir verify %s --top noisy -o %t --stages source,hls --set x=3 | FileCheck %s
#include <ap_int.h>

// CHECK: x is 3
ap_uint<8> noisy(ap_uint<4> x) {
  std::cout << std::dec << "x is " << std::setw(1) << x << std::endl;
  return std::min<int>(x * x, std::numeric_limits<signed char>::max());
}
