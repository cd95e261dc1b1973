// Dependences that only the loops' bounds or the accesses' guards rule out.
// DEFINE: %{compile} = %weir compile %s -o %t --check-passes --top
// RUN: %{compile} halves --strict
// RUN: %{compile} mirror --strict
// RUN: %{compile} butterflies --strict
// RUN: %{compile} parity --strict
// RUN: %exits 4 %{compile} overlapping --strict | grep -F '[ii-missed]'

#include <cassert>

void halves(float a[512], int n) {
  assert(n > 0 && n <= 256);
  for (int i = 0; i < n; ++i) {
#pragma HLS pipeline II=1
    a[i + n] = a[i] * 3.0F + 1.0F;
  }
}

void overlapping(float a[512], int n) {
  assert(n > 0 && n <= 256);
  for (int i = 0; i <= n; ++i) {
#pragma HLS pipeline II=1
    a[i + n - 1] = a[i] * 3.0F + 1.0F;
  }
}

void mirror(float a[16][16]) {
  for (int y = 1; y < 16; ++y)
    for (int x = 0; x < y; ++x) {
#pragma HLS pipeline II=1
      a[x][y] = a[y][x] + 1.0F;
    }
}

void butterflies(float a[256], const unsigned char spans[4]) {
  for (int stage = 0; stage < 4; ++stage) {
    const int span = spans[stage] & 127;
    for (int i = 0; i < span; ++i) {
#pragma HLS pipeline II=1
      a[span + i] = a[i] - 0.5F;
    }
  }
}

void parity(float a[64]) {
  for (int i = 1; i < 64; ++i) {
#pragma HLS pipeline II=1
    if (i % 2 == 1)
      a[i] = a[i - 1] * 2.5F;
  }
}
