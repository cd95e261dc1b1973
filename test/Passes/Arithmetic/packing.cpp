// Products that share an operand share DSP blocks, in the RTL and in the C++.
// DEFINE: %{run} = %weir compile %s --check-passes -o %t --top
// RUN: %{run} layer | FileCheck %s --check-prefix=SHARED
// RUN: FileCheck %s --check-prefix=PLAIN < %t/hls/layer.cpp
// RUN: %weir compile %t/hls/layer.cpp --top layer --no-infer -o %t.again \
// RUN:   | FileCheck %s --check-prefix=SHARED
// RUN: %{run} pairs | FileCheck %s --check-prefix=APART
// RUN: %{run} feedback | FileCheck %s --check-prefix=FEEDBACK
#include <ap_int.h>

// No pragma asks for lanes.
// SHARED: 8 DSP
// PLAIN:  += (packed - {{[0-9]+}}) *
ap_uint<48> layer(ap_uint<128> weights, ap_uint<32> inputs) {
#pragma HLS pipeline
  ap_uint<48> sums = 0;
  for (int row = 0; row < 4; ++row) {
    ap_int<12> sum = 0;
    for (int i = 0; i < 8; ++i) {
      const ap_int<4> weight = weights.range(32 * row + 4 * i + 3, 32 * row + 4 * i);
      sum += weight * ap_uint<4>(inputs.range(4 * i + 3, 4 * i));
    }
    sums.range(12 * row + 11, 12 * row) = sum;
  }
  return sums;
}

// APART: 4 DSP
ap_uint<64> pairs(ap_uint<32> a, ap_uint<32> b) {
#pragma HLS pipeline
  ap_uint<64> products = 0;
  for (int i = 0; i < 4; ++i)
    products.range(16 * i + 15, 16 * i) =
        ap_int<8>(a.range(8 * i + 7, 8 * i)) * ap_int<8>(b.range(8 * i + 7, 8 * i));
  return products;
}

// A cascade would slow the recurrence.
// FEEDBACK: 2 DSP
// FEEDBACK: steps {{.*}} 20 1
ap_uint<16> feedback(ap_uint<16> state, const ap_int<8> gains[20]) {
steps:
  for (int step = 0; step < 20; ++step) {
#pragma HLS pipeline
    const ap_int<8> gain = gains[step];
    ap_uint<16> next = 0;
    for (int i = 0; i < 2; ++i)
      next.range(8 * i + 7, 8 * i) = (ap_int<8>(state.range(8 * i + 7, 8 * i)) * gain) >> 4;
    state = next;
  }
  return state;
}
