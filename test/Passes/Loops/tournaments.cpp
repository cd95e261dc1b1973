// Minima and maxima across lanes, with what goes with them.
// RUN: rm -rf %t
// RUN: %weir compile %s --top forms -o %t --strict --check-passes --print-after=unroll \
// RUN:   | grep -c 'reduce umax' | grep -x 7
// RUN: %weir verify %s --top forms --tb %S/Inputs/tournaments_tb.cpp -o %t
// RUN: %weir compile %t/hls/forms.cpp --top forms -o %t/again --strict --no-infer
// RUN: %weir compile %s --top declined -o %t --check-passes --print-after=unroll 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=reduce
// CHECK: after unroll

#include <cmath>

void forms(const int a[64], const float f[64], int n, int integers[8], float floats[4]) {
  int least = 2, first = -1, most = -2, last = -1, tag = 0, at = -1;
  unsigned odd = 0;
  bool found = false;
  float low = f[0], high = -INFINITY, size = 0, best = f[1];
  for (int i = 0; i < n; ++i) {
#pragma HLS pipeline II=1
#pragma HLS unroll factor=5
    if (a[i] < least) {
      least = a[i];
      first = i;
    }
    if (!(a[i] < most)) {
      most = a[i];
      last = i;
    }
    if (i % 3 != 0 && (a[i] & 1) != 0 && unsigned(a[i]) > odd) {
      odd = a[i];
      tag = a[i] + i;
      found = true;
    }
    low = f[i] < low ? f[i] : low;
    high = std::fmax(high, f[i]);
    size = size < std::fabs(f[i]) ? std::fabs(f[i]) : size;
    if (f[i] >= best) {
      best = f[i];
      at = i;
    }
  }
  const int results[] = {least, first, most, last, int(odd), tag, found, at};
  for (int i = 0; i < 8; ++i)
    integers[i] = results[i];
  floats[0] = low, floats[1] = high, floats[2] = size, floats[3] = best;
}

float declined(const int a[8], const float f[8], int &changes, int &second) {
  int most = 0, count = 0, top = 0, next = 0;
  float low = 0;
  // Each of these depends on the candidates that lose in the end.
  for (int i = 0; i < 8; ++i) {
#pragma HLS unroll
    if (a[i] > most) {
      most = a[i];
      ++count;
    }
  }
  for (int i = 0; i < 8; ++i) {
#pragma HLS unroll
    if (a[i] > top) {
      next = top;
      top = a[i];
    }
  }
  for (int i = 0; i < 8; ++i) {
#pragma HLS unroll
    low = low < f[i] ? low : f[i];
  }
  int least = 9, only = -1;
  for (int i = 0; i < 8; ++i) {
#pragma HLS unroll
    const int x = a[i] & 3;
    if (x < least) {
      least = x;
      only = i;
    } else if (x == least) {
      only = -1;
    }
  }
  changes = count + only;
  second = next;
  return low;
}
