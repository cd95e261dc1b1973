// <cmath> and the smaller headers in a kernel: all three stages give the same bits.
// RUN: %weir verify %s --top mixed -DN=16 -DP=4 -DW=8 -o %t

#include <ap_shift_reg.h>
#include <hls_math.h>
#include <hls_vector.h>

using Four = hls::vector<short, 4>;

void mixed(const float x[16], const Four words[16], float y[16], ap_fixed<12, 4> z[16],
           short sums[16]) {
  static ap_shift_reg<short, 3> line;
  for (int i = 0; i < 16; ++i) {
#pragma HLS pipeline II=1
    y[i] = std::exp(x[i]) + hls::sinf(x[i]) + std::floor(x[i]) + std::erf(x[i]);
    z[i] = hls::round(ap_fixed<12, 4, AP_RND_CONV, AP_SAT>(x[i]));
    sums[i] = line.shift((words[i] + 1).reduce_xor(), i % 3);
  }
}
