// A local array is copied where a loop needs more ports, and shrinks where one row will do.
// RUN: rm -rf %t
// DEFINE: %{compile} = %weir compile %s -o %t --check-passes --top

#include <stdint.h>

// RUN: %{compile} lookups --strict 2>&1 | FileCheck %s --check-prefix=LOOKUPS
// LOOKUPS: table_copy1
// LOOKUPS-NOT: table_copy2
void lookups(const int16_t entries[256], const uint32_t keys[50], int out[50]) {
  int16_t table[256];
  for (int i = 0; i < 256; ++i)
    table[i] = entries[i];
  for (int i = 0; i < 50; ++i) {
#pragma HLS pipeline II=1
    int sum = 0;
    for (int b = 0; b < 32; b += 8)
      sum += table[(keys[i] >> b) % 256];
    out[i] = sum;
  }
}

// RUN: %{compile} above --strict 2>&1 | FileCheck %s --check-prefix=ABOVE
// ABOVE: total {{ *}}array {{ *}}90{{ }}
void above(const short cost[20][90], int best[20][90]) {
  int total[20][90];
  for (int y = 0; y < 20; ++y)
    for (int x = 0; x < 90; ++x) {
#pragma HLS pipeline II=1
      int t = cost[y][x];
      if (y > 0)
        t += total[y - 1][x];
      if (y > 0 && x > 0)
        t -= total[y - 1][x - 1] ^ total[y][x - 1];
      best[y][x] = total[y][x] = t;
    }
}

// One row would have lost this word seven iterations before.
// RUN: %{compile} behind 2>&1 | FileCheck %s --check-prefix=BEHIND
// BEHIND: total {{ *}}array {{ *}}1,800
void behind(const short cost[20][90], int best[20][90]) {
  int total[20][90];
  for (int y = 0; y < 20; ++y)
    for (int x = 0; x < 90; ++x)
      best[y][x] = total[y][x] = cost[y][x] + (y > 0 && x > 6 ? total[y - 1][x - 7] : 0);
}
