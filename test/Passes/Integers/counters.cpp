// DEFINE: %{run} = %weir compile %s -o %t --check-passes

#include <ap_int.h>

// A row counter that wraps at 1 leaves each lane its own row of the table.
// RUN: %{run} --top rows -DROWS=1 --print-after=constant-variables 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ONE --implicit-check-not=variable{{.}}0
// RUN: %{run} --top rows -DROWS=2 --print-after=constant-variables 2>&1 | FileCheck %s --check-prefix=TWO
// ONE: load @table[lane{{[0-9x]+}}, 0]
// TWO: %row{{.*}} = variable 0
#ifndef ROWS
#define ROWS 1
#endif
const unsigned char table[4][ROWS] = {{3}, {14}, {15}, {92}};
void rows(const ap_uint<32> in[16], ap_uint<32> out[16]) {
  unsigned row = 0;
  for (int n = 0; n < 16; ++n) {
#pragma HLS pipeline
    const ap_uint<32> word = in[n];
    ap_uint<32> result;
    for (int c = 0; c < 4; ++c) {
#pragma HLS unroll
      result(8 * c + 7, 8 * c) = word(8 * c + 7, 8 * c) + table[c][row];
    }
    out[n] = result;
    if (word[0] && ++row == ROWS)
      row = 0;
  }
}

// The closed forms of these counters would multiply, though the source does not.
// RUN: %{run} --top strides | FileCheck %s --check-prefix=NONE
// RUN: %{run} --top walks | FileCheck %s --check-prefix=NONE
// NONE: Estimated: {{.*}} 0 DSP
void strides(int a[32]) {
  for (int m = 1; m < 32; m += m)
    for (int i = 0; i < 32; i += m + m)
      for (int k = i; k < i + m; ++k)
        a[k & 31] += m;
}

void walks(const short in[4096], short out[200], int step) {
  int at = 5;
  for (int i = 0; i < 200; ++i, at += step) {
    short mixed = 0;
    for (int k = 0; k < (in[i] & 3); ++k)
      mixed ^= in[(at + k) & 4095];
    out[i] = mixed;
  }
}

// The factor changes from one iteration to the next.
// RUN: %{run} --top varies | FileCheck %s --check-prefix=KEPT
// KEPT: Estimated: {{.*}} 1 DSP
void varies(const short in[4096], short out[200]) {
  for (int i = 0; i < 200; ++i) {
    const int at = i * in[i];
    short mixed = 0;
    for (int k = 0; k < (in[i] & 3); ++k)
      mixed ^= in[(at + k) & 4095];
    out[i] = mixed;
  }
}
