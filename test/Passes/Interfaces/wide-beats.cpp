// `max_widen_bitwidth` lets a loop move several elements a cycle. With stalls, `verify` also puts
// each array at an address that is no multiple of a beat.
// RUN: rm -rf %t
// RUN: %weir verify %s --top all -o %t --check-passes --stall 20 --set n=61 --set from=5
// RUN: for n in 0 1; do \
// RUN:   %weir verify %s --top all -o %t --stall 20 --set n=$n --set from=3 --stages source,rtl || exit; \
// RUN: done

#include <ap_int.h>
#include <stdint.h>

// RUN: %weir verify %s --top add -o %t --calls 1 --stages source,rtl 2>&1 | FileCheck %s --check-prefix=ADD
// RUN: grep -E '\[255:0\] +m_axi_gmem_RDATA' %t/rtl/add.sv
// RUN: %weir compile %t/hls/add.cpp --top add -o %t/again --no-infer --strict
// ADD: of {{4..}} cycles
void add(const int *a, const int *b, int *c) {
#pragma HLS interface m_axi port=a depth=1024 max_widen_bitwidth=512
#pragma HLS interface m_axi port=b depth=1024 max_widen_bitwidth=512
#pragma HLS interface m_axi port=c depth=1024 max_widen_bitwidth=512
  for (int i = 0; i < 1024; ++i) {
#pragma HLS pipeline II=1
#pragma HLS unroll factor=4
    c[i] = a[i] + b[i];
  }
}

// RUN: %weir compile %s --top all -o %t 2>&1 | not grep 'no-burst\|ii-missed'
void all(const int *a, int *b, const uint8_t *pixels, ap_int<12> *grey, float rows[6][21], int n,
         int from) {
#pragma HLS interface m_axi port=a depth=128 bundle=a max_widen_bitwidth=256
#pragma HLS interface m_axi port=b depth=128 bundle=b max_widen_bitwidth=128
#pragma HLS interface m_axi port=pixels depth=256 bundle=a max_widen_bitwidth=64
#pragma HLS interface m_axi port=grey depth=128 bundle=b max_widen_bitwidth=64
#pragma HLS interface m_axi port=rows bundle=rows max_widen_bitwidth=128
  // Any start and any length, and single transfers on the same ports.
  b[127] = a[0];
  for (int i = 0; i < n; ++i) {
#pragma HLS pipeline II=1
#pragma HLS unroll factor=4
    b[i + 1] = a[from + i] + i;
  }
  // Groups that do not divide a beat, of elements with padding.
  for (int i = 0; i < n; i += 2) {
#pragma HLS pipeline II=1
    for (int j = 0; j < 2; ++j)
      if (i + j < n)
        grey[i + j] = -(a[from + i + j] % 1024);
  }
  int sum = 0;
  for (int i = 0; i < n; ++i) {
#pragma HLS pipeline II=1
    for (int colour = 2; colour >= 0; --colour)
      sum += pixels[3 * i + colour] << colour;
  }
  b[0] = sum;
  for (int i = 70; i < 118; i += 8) {
#pragma HLS pipeline II=2
    for (int j = 7; j >= 0; --j)
      b[i + j] = sum + j;
  }
  // Parts of rows, in place.
  for (int y = 0; y < 6; ++y)
    for (int x = 1; x < 19; ++x) {
#pragma HLS pipeline II=1
#pragma HLS unroll factor=4
      rows[y][x] = -rows[y][x];
    }
}

// RUN: %weir compile %s --top declined -o %t 2>&1 | FileCheck %s --check-prefix=DECLINED
// DECLINED: II=2
// DECLINED: has no effect: a volatile access moves only its own bytes
int declined(const volatile int *a) {
#pragma HLS interface m_axi port=a depth=64 max_widen_bitwidth=512
  int sum = 0;
  for (int i = 0; i < 64; i += 2) {
#pragma HLS pipeline II=1
    sum += a[i];
    sum ^= a[i + 1];
  }
  return sum;
}
