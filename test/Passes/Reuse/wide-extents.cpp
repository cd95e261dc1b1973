// A size may compare ap_int arguments, and its products may pass 64 bits.
// RUN: %weir compile %s --top kernel -o %t --strict
// RUN: FileCheck %s < %t/hls/kernel.cpp
// RUN: %weir compile %t/hls/kernel.cpp --top kernel -o %t/again --no-infer
// RUN: FileCheck %s --check-prefix=AGAIN < %t/again/hls/kernel.cpp
#include <ap_int.h>

// CHECK: extent variable=in dim=1 size=4*((n)+0>=(3))*((n+1)/2)
// AGAIN: extent variable=in dim=1 size=4*
void kernel(ap_uint<3> n, const int in[16], int &out) {
#pragma HLS interface axis port = in
#pragma weir extent variable = in dim = 1 size = (n >= 3) * (2 * ((n + 1) / 2) * 2)
  int sum = 0;
  for (int i = 0; i < 8; ++i)
    if (n >= 3 && i < n)
      sum += in[i];
  out = sum;
}
