// `#pragma weir reduce`. Random inputs hold the emitted C++ and the RTL to each other, and the
// reordered sums to their error bound.
// RUN: rm -rf %t
// RUN: %weir verify %s --top shapes -DORDER=any -o %t/any
// RUN: %weir compile %s --top shapes -DORDER=any -o %t/any --strict --check-passes
// RUN: %weir compile %t/any/hls/shapes.cpp --top shapes -o %t/again --strict --no-infer
// RUN: %weir verify %s --top shapes -DORDER=exact -o %t/exact --stages source,hls
// RUN: %weir verify %s --tb %S/Inputs/reductions_tb.cpp --top lanes -DORDER=exact -o %t/lanes \
// RUN:   2>&1 | FileCheck %s --check-prefix=LANES
// RUN: %weir compile %s --top lanes -DORDER=source -o %t/lanes 2>&1 | FileCheck %s --check-prefix=SOURCE
// RUN: %weir compile %s --top decays -DORDER=any -o %t/no 2>&1 | FileCheck %s --check-prefix=DECAYS
// RUN: %exits 1 %weir compile %s --top columns -DORDER=exact -o %t/no | FileCheck %s --check-prefix=COLUMNS

void shapes(const float a[6][5], float rows[6], float running[6][5], float &all, float pair[2]) {
  float nest = 1, prefix = 0, both[2] = {};
#pragma weir reduce variable=nest order=ORDER
#pragma weir reduce variable=prefix order=ORDER
#pragma weir reduce variable=both order=ORDER
  for (int r = 0; r < 6; ++r) {
    float row = 0;
#pragma weir reduce variable=row order=ORDER
    for (int c = 0; c < 5; ++c) {
#pragma HLS pipeline II=1
      const float x = a[r][c];
      if (x > 0)
        row -= x;
      nest = x + nest;
      prefix = (r == 3 && c == 0 ? 0 : prefix) + x;
      running[r][c] = prefix;
      for (int j = 0; j < 2; ++j)
        both[j] += j == 0 ? x : -x;
    }
    rows[r] = row;
  }
  all = nest;
  pair[0] = both[0];
  pair[1] = both[1];
}

// No order of float additions gives these answers. 200 terms take under 100 + 30 cycles.
// LANES: 0 terms: 0
// LANES: 5 terms: 1e-30
// LANES: 200 terms: 16777410
// LANES: passed in 3 calls of {{[0-9]+}} to 1{{[0-2][0-9]}} cycles
// SOURCE: '#pragma weir reduce variable=total order=any'
float lanes(const float a[200], int n) {
  float total = 0;
#pragma weir reduce variable=total order=ORDER
  for (int i = 0; i < n; ++i) {
#pragma HLS pipeline II=1
#pragma HLS unroll factor=2
    total += a[i];
  }
  return total;
}

float decays(const float a[64]) {
  float level = 0;
  // DECAYS: [[@LINE+1]]:{{.*}} warning: 'level' keeps the written order: {{.*}} [reduce-not-applied]
#pragma weir reduce variable=level order=ORDER
  for (int i = 0; i < 64; ++i)
    level = level * 0.5F + a[i];
  return level;
}

void columns(const float a[64][64], float sums[64]) {
  // COLUMNS: [[@LINE+1]]:{{.*}} error: 'sums' keeps the written order: it is rounded into memory
#pragma weir reduce variable=sums order=ORDER
  for (int r = 0; r < 64; ++r)
    for (int c = 0; c < 64; ++c)
      sums[c] += a[r][c];
}
