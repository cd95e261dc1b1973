// Short loops without a pragma are built in the form that pays, and give the source's results.
// RUN: rm -rf %t
// RUN: %weir verify %s --top all -o %t/all --clock 10ns --check-passes --stall 20 --calls 2
// DEFINE: %{cycles} = sh -c '%weir compile %s -o %t/$0 --top $0 "$@" | tr -d ,'

// 12 x 21 products, two a cycle. The ports are not split, and one port of a RAM serves only one.
// RUN: %{cycles} rows | FileCheck %s --check-prefix PAIRED
// RUN: grep -q a_address1 %t/rows/rtl/rows.sv
// RUN: %{cycles} rows -DONE_PORT | FileCheck %s --check-prefix SINGLE
// RUN: %{cycles} rows -DASKED | FileCheck %s --check-prefix SINGLE
// PAIRED: ns: 1{{[34][0-9]}} cycles
// SINGLE: ns: 2{{[56][0-9]}} cycles

// 32 sums of 8 floats take turns, each in its written order. Chained sums cannot.
// RUN: %{cycles} columns | FileCheck %s --check-prefix SWAPPED
// RUN: grep -q a_address1 %t/columns/rtl/columns.sv
// RUN: %{cycles} columns -DCHAINED | FileCheck %s --check-prefix CHAINED
// SWAPPED: ns: 1{{[34][0-9]}} cycles
// CHAINED: ns: {{[7-9][0-9][0-9]}} cycles

// A partition pragma promises 16 words a cycle.
// RUN: %{cycles} banked | FileCheck %s --check-prefix UNROLLED
// UNROLLED: ns: {{[5-7][0-9]}} cycles

// The state stays in registers for all 50 steps.
// RUN: %{cycles} smooth | FileCheck %s --check-prefix HELD
// HELD: ns: {{1?[0-9][0-9]}} cycles

// Three loads and a store take two cycles, though the next iteration may load what was stored.
// RUN: %{cycles} paths | FileCheck %s --check-prefix FORWARDED
// FORWARDED: ns: 10{{[23][0-9]}} cycles

void rows(const short a[12][21], const short x[21], int y[12]) {
#ifdef ONE_PORT
#pragma HLS interface ap_memory port=a storage_type=ram_1p
#endif
  for (int i = 0; i < 12; ++i) {
    int sum = 0;
    for (int j = 0; j < 21; ++j) {
#ifdef ASKED
#pragma HLS pipeline
#endif
      sum += a[i][j] * x[j];
    }
    y[i] = sum;
  }
}

void columns(const float a[8][32], float y[32]) {
  float sum = 0;
  for (int j = 0; j < 32; ++j) {
#ifndef CHAINED
    sum = 0;
#endif
    for (int k = 0; k < 8; ++k)
      sum += a[k][j];
    y[j] = sum;
  }
}

void banked(const unsigned char in[16], const unsigned char keys[40], int out[40]) {
  unsigned char table[16];
#pragma HLS array_partition variable=table complete
  for (int i = 0; i < 16; ++i)
    table[i] = in[i];
  for (int n = 0; n < 40; ++n) {
    int sum = 0;
    for (int i = 0; i < 16; ++i)
      sum += (table[i] ^ keys[n]) * in[0];
    out[n] = sum;
  }
}

void smooth(unsigned char now[12], unsigned char next[12]) {
  for (int step = 0; step < 50; ++step) {
    for (int i = 1; i < 11; ++i)
      next[i] = now[i - 1] + now[i + 1];
    for (int i = 1; i < 11; ++i)
      now[i] = next[i - 1] ^ next[i + 1];
  }
}

void paths(unsigned d[8][8]) {
  for (int k = 0; k < 8; ++k)
    for (int i = 0; i < 8; ++i)
      for (int j = 0; j < 8; ++j) {
#pragma HLS pipeline
        const unsigned via = d[i][k] + d[k][j];
        d[i][j] = via < d[i][j] ? via : d[i][j];
      }
}

void all(const short a[12][21], const short x[21], int y[12], const float f[8][32], float g[32],
         const unsigned char in[16], const unsigned char keys[40], int out[40],
         unsigned char now[12], unsigned char next[12], unsigned d[8][8]) {
  rows(a, x, y);
  columns(f, g);
  banked(in, keys, out);
  smooth(now, next);
  paths(d);
}
