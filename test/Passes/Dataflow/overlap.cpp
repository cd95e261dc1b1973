// The iterations of a dataflow loop overlap, whatever its tasks leave in their arrays.
// RUN: rm -rf %t
// DEFINE: %{compile} = %weir compile %s -o %t --check-passes --top

#include <hls_stream.h>

// Both tasks go through the same part of the array.
// RUN: %{compile} chunked 2>&1 | FileCheck %s --check-prefix=CHUNKED --implicit-check-not=no-reuse
// CHUNKED: part {{ *}}fifo
void chunked(const int in[200], int out[200], unsigned char n) {
  for (int base = 0; base < n; base += 16) {
#pragma HLS dataflow
    int part[16];
    const int here = n - base < 16 ? n - base : 16;
    for (int i = 0; i < here; ++i)
      part[i] = in[base + i] + 1;
    for (int i = 0; i < here; ++i)
      out[base + i] = part[i] * 3;
  }
}

// The weights are loaded in every fourth iteration, and the sums outlive each.
// RUN: %weir verify %s -o %t --top kept --check-passes --stall 20
// RUN: %{compile} kept 2>&1 | FileCheck %s --check-prefix=KEPT
// KEPT: kept on xcup at 5 ns: 4{{[89].}} cycles
void kept(hls::stream<short> &weights, hls::stream<short> &in, hls::stream<int> &out) {
  short row[40];
  int sums[2];
  for (int t = 0; t < 12; ++t) {
#pragma HLS dataflow
    for (int k = 0; k < 40; ++k)
      if (t % 4 == 0)
        row[k] = weights.read();
    for (int k = 0; k < 40; ++k) {
      const short x = in.read();
      sums[0] = (k == 0 ? 0 : sums[0]) + (row[k] ^ x);
      sums[1] = (t == 0 && k == 0 ? 0 : sums[1]) + (row[k] & x);
    }
    for (int i = 0; i < 2; ++i) {
#pragma HLS pipeline
      out.write(sums[i]);
    }
  }
}

// An element that is stored twice must reach the reader with its last value.
// RUN: %{compile} twice 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: 'part' is stored whole
void twice(const int in[64], int out[64], unsigned char n) {
#pragma HLS dataflow
  int part[64];
  for (int i = 0; i < n % 64; ++i)
    part[i / 2 * 3 % 64] = in[i];
  for (int i = 0; i < n % 64; ++i)
    out[i] = part[i / 2 * 3 % 64];
}
