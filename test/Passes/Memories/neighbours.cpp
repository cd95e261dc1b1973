// Tables that are filled from their own neighbours, as in dynamic programming.
// REQUIRES: verilator
// DEFINE: %{run} = %weir compile %s --check-passes -o %t --top
// RUN: %{run} subsequence --strict
// RUN: %weir verify %s --top subsequence -o %t --stall 30
// RUN: %{run} knapsack --strict
// RUN: %weir verify %s --top knapsack -o %t --stall 30
// RUN: %{run} sameBank 2>&1 | FileCheck %s --check-prefix=SAME
// RUN: %{run} anyRow --print-after=carry-stores | FileCheck %s --check-prefix=KEPT
// RUN: %{run} guardedEdge --print-after=carry-stores | FileCheck %s --check-prefix=KEPT

// SAME: a word of 'best' may be written in one iteration and read in a later one
// KEPT:           loop @cells
// KEPT-COUNT-2:   load @table

#include <algorithm>

short subsequence(const unsigned char a[12], const unsigned char b[40], short lengths[12]) {
  short table[13][41] = {};
  for (int i = 1; i <= 12; ++i) {
    for (int j = 1; j <= 40; ++j) {
#pragma HLS pipeline II=1
      table[i][j] = a[i - 1] % 4 == b[j - 1] % 4 ? table[i - 1][j - 1] + 1
                                                 : std::max(table[i - 1][j], table[i][j - 1]);
    }
    lengths[i - 1] = table[i][3 * i];
  }
  return table[12][40];
}

// Neighbouring rows lie in different banks.
short knapsack(const unsigned char weights[12], const unsigned char values[12]) {
  short best[13][64] = {};
#pragma HLS array_partition variable=best cyclic factor=2 dim=1
  for (int i = 1; i <= 12; ++i)
    for (int j = 0; j < 64; ++j) {
#pragma HLS pipeline II=2
      const short with = best[i - 1][(j - weights[i - 1]) & 63] + values[i - 1];
      best[i][j] = std::max<short>(best[i - 1][j], with * 3 / 4);
    }
  return best[12][63];
}

// Rows two apart lie in one bank, and here they are one row.
short sameBank(const unsigned char weights[12], const unsigned char values[12]) {
  short best[2][64] = {};
  for (unsigned i = 0; i < 12; ++i)
    for (int j = 0; j < 64; ++j) {
#pragma HLS pipeline II=1
      const short with = best[i % 2][(j - weights[i]) & 63] + values[i];
      best[(i + 2) % 2][j] = with * with * with;
    }
  return best[0][63] + best[1][63];
}

// The row that is read may be the one that is written.
void anyRow(short table[4][40], unsigned char from, unsigned char to) {
cells:
  for (int j = 1; j < 39; ++j)
    table[to % 4][j] = table[to % 4][j - 1] + table[from % 4][j + 1] - table[from % 4][j];
}

// The first diagonal neighbour lies outside the table, so it cannot be read ahead.
short guardedEdge(const short seeds[41]) {
  short table[2][41];
  std::copy_n(seeds, 41, table[0]);
  table[1][0] = 1;
cells:
  for (int j = 0; j < 40; ++j)
    table[1][j + 1] = table[1][j] + table[0][j] + (j > 0 ? table[0][j - 1] : 0);
  return table[1][seeds[0] & 31];
}
