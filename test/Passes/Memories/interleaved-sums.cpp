// Partial sums that are interleaved stay a memory, even if they are partitioned completely.
// REQUIRES: verilator
// DEFINE: %{run} = %weir compile %s --check-passes -o %t --top
// RUN: %{run} rolled --strict
// RUN: %{run} unrolled --strict
// RUN: %weir verify %s --top unrolled -o %t --stall 30
// RUN: %{run} chosen --print-after=promote 2>&1 | FileCheck %s --implicit-check-not='load @sums'
// CHECK: not 1: 'sums' depends on its value in the iteration before

#include <hls_stream.h>

float rolled(const float x[64]) {
  float sums[8] = {};
#pragma HLS array_partition variable=sums complete
  for (int k = 0; k < 64; ++k) {
#pragma HLS pipeline II=1
    sums[k % 8] += x[k];
  }
  float total = 0;
  for (int k = 0; k < 8; ++k)
    total += sums[k];
  return total;
}

void unrolled(hls::stream<float> &in, hls::stream<float> &out, unsigned char length) {
  for (int row = 0; row < 3; ++row) {
    float sums[8];
#pragma HLS array_partition variable=sums complete
    for (int k = 0; k < 8; ++k) {
#pragma HLS unroll
      sums[k] = 0;
    }
    for (int k = 0; k < length; ++k) {
#pragma HLS pipeline II=1
      sums[k % 8] += in.read();
    }
    float total = 0;
    for (int k = 0; k < 8; ++k) {
#pragma HLS unroll
      total += sums[k];
    }
    out.write(total);
  }
}

// Data choose the sum, so the same one may be updated next.
float chosen(const float x[64], const unsigned char keys[64]) {
  float sums[8] = {};
#pragma HLS array_partition variable=sums complete
  for (int k = 0; k < 64; ++k) {
#pragma HLS pipeline II=1
    sums[(k + keys[k]) % 8] += x[k];
  }
  return sums[0] - sums[7];
}
