// Recurrences that reach II=1 only once they are rearranged.
// RUN: rm -rf %t
// RUN: for top in product wide prefix filter schedule guarded swept rows any saturated; do \
// RUN:   %weir compile %s --top $top -o %t --strict --check-passes || exit; \
// RUN: done
// RUN: for top in watched conditional; do \
// RUN:   %weir compile %s --top $top -o %t --check-passes --print-after=interleave 2>&1 || exit; \
// RUN: done | FileCheck %s --implicit-check-not=_partial --implicit-check-not=_back
// CHECK: kernel @watched
// CHECK: kernel @conditional

#include <algorithm>
#include <ap_int.h>

unsigned product(const unsigned a[64], int n) {
  unsigned result = 3;
  for (int i = 0; i < n; ++i) {
#pragma HLS pipeline II=1
    if (a[i] % 2 == 1)
      result *= a[i];
  }
  return result;
}

ap_uint<256> wide(const ap_uint<256> a[32]) {
  ap_uint<256> sum = 1;
  for (int i = 0; i < 32; ++i) {
#pragma HLS pipeline II=1
    sum -= a[i];
  }
  return sum;
}

void prefix(const unsigned a[64], unsigned sums[64], int n) {
  unsigned sum = 0;
  for (int i = 0; i < n; ++i) {
#pragma HLS pipeline II=1
#pragma HLS unroll factor=8
    sum += a[i];
    sums[i] = sum;
  }
}

void filter(unsigned short y[64], int n) {
  for (int i = 2; i < n; ++i) {
#pragma HLS pipeline II=1
    y[i] += y[i - 1] - y[i - 2] / 4;
  }
}

unsigned schedule(const unsigned seed[16]) {
  unsigned w[64];
  for (int i = 0; i < 16; ++i)
    w[i] = seed[i];
  for (int i = 16; i < 64; ++i) {
#pragma HLS pipeline II=1
    w[i] = w[i - 16] + (w[i - 15] >> 3) + w[i - 7] + (w[i - 2] >> 10);
  }
  return w[63];
}

void swept(const float a[2][4][16], float sums[2][16]) {
  for (int block = 0; block < 2; ++block) {
    float partial[16] = {};
    for (int row = 0; row < 4; ++row)
      for (int i = 0; i < 16; ++i) {
#pragma HLS pipeline II=1
        partial[i] += a[block][row][i];
      }
    for (int i = 0; i < 16; ++i)
      sums[block][i] = partial[i];
  }
}

void guarded(const unsigned a[6][9], unsigned sums[6][9]) {
  for (int row = 0; row < 6; ++row)
    for (int i = 0; i < 9; ++i) {
#pragma HLS pipeline II=1
      sums[row][i] = a[row][i] + (i > 0 ? sums[row][i - 1] : 0);
    }
}

void rows(const unsigned a[6][9], unsigned sums[6]) {
  for (int row = 0; row < 6; ++row) {
    sums[row] = 0;
    for (int i = 0; i < 9; ++i) {
#pragma HLS pipeline II=1
      sums[row] += a[row][i];
    }
  }
}

bool any(const int a[64], int key) {
  bool found = false;
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II=1
#pragma HLS unroll factor=8
    found = found || a[i] == key;
  }
  return found;
}

short saturated(const short a[64]) {
  int sum = 0;
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II=1
    sum = std::min(32767, std::max(-32768, sum + a[i]));
  }
  return sum;
}

void watched(const unsigned a[64], unsigned products[64]) {
  unsigned result = 1;
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II=1
    result *= a[i];
    products[i] = result;
  }
}

void conditional(unsigned y[64]) {
  for (int i = 1; i < 64; ++i)
    if (y[i] % 2 == 0)
      y[i] = y[i - 1];
}
