// Nests as people write them reach the rate of their input, with the same results.
// RUN: rm -rf %t
// RUN: for top in box pool rolledPool channels rotating triangle tiles; do \
// RUN:   %weir compile %s --top $top -o %t --strict --check-passes 2>&1 || exit; \
// RUN: done | FileCheck %s
// RUN: for top in directed replayed rows; do \
// RUN:   %weir compile %s --top $top -o %t --check-passes --print-after=unroll 2>&1 || exit; \
// RUN: done | FileCheck %s --check-prefix=ROLLED

#include "Inputs/streams.h"

#include <cstring>

// CHECK: box on {{.*}} 5{{[789][0-9]}} cycles
void box(const uint8_t in[24][24], uint8_t out[24][24]) {
  STREAMS;
  for (int y = 0; y < 24; ++y)
    for (int x = 0; x < 24; ++x) {
      int sum = 0;
      for (int i = 0; i < 3; ++i)
        for (int j = 0; j < 3; ++j)
          sum += in[std::max(y - i, 0)][std::max(x - j, 0)];
      out[y][x] = sum / 9;
    }
}

// CHECK: pool on {{.*}} 5{{[789][0-9]}} cycles
void pool(const int8_t in[24 * 24], int8_t out[12 * 12]) {
  STREAMS;
  for (int y = 0; y < 12; ++y)
    for (int x = 0; x < 12; ++x) {
      int8_t most = -128;
      for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 2; ++j)
          most = std::max(most, in[(2 * y + i) * 24 + 2 * x + j]);
      out[y * 12 + x] = most;
    }
}

// The rows that a stride skips arrive while the row before is worked on.
// CHECK: rolledPool on {{.*}} 6{{[01][0-9]}} cycles
void rolledPool(const int8_t in[24][24], int8_t out[12][12]) {
  STREAMS;
  for (int y = 0; y < 12; ++y)
    for (int x = 0; x < 12; ++x) {
      int8_t most = -128;
      for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 2; ++j) {
#pragma HLS pipeline II=1
          most = std::max(most, in[2 * y + i][2 * x + j]);
        }
      out[y][x] = most;
    }
}

// Each word has eight iterations until its next update.
// CHECK: channels on {{.*}} 26{{[0-9]}} cycles
void channels(const short in[32][8], short out[32][8]) {
  STREAMS;
  static short state[8];
  for (int n = 0; n < 32; ++n)
    for (int c = 0; c < 8; ++c) {
#pragma HLS pipeline II=1
      out[n][c] = state[c] += (in[n][c] - state[c]) * 1234 >> 15;
    }
}

// CHECK: rotating on {{.*}} 26{{[0-9]}} cycles
void rotating(const short in[256], short out[256]) {
  STREAMS;
  static short state[7];
  for (int n = 0; n < 256; ++n) {
#pragma HLS pipeline II=1
    out[n] = state[n % 7] += (in[n] - state[n % 7]) * 1234 >> 15;
  }
}

// CHECK: triangle on {{.*}} 9{{[01][0-9]}} cycles
void triangle(const short in[64], const short taps[16], int out[64]) {
  for (int n = 0; n < 64; ++n) {
    long sum = 0;
    for (int k = 0; k < 16 && k <= n; ++k) {
#pragma HLS pipeline II=1
      sum += in[n - k] * taps[k];
    }
    out[n] = sum >> 8;
  }
}

// Each copy is a task.
// CHECK: tiles on {{.*}} 26{{[0-9]}} cycles
void tiles(const unsigned in[256], unsigned out[256]) {
#pragma HLS interface m_axi port=in
#pragma HLS interface m_axi port=out
  for (int tile = 0; tile < 4; ++tile) {
#pragma HLS dataflow
    unsigned before[64], after[64];
    std::memcpy(before, in + tile * 64, sizeof before);
    for (int i = 0; i < 64; ++i)
      after[i] = before[i] + 1;
    std::memcpy(out + tile * 64, after, sizeof after);
  }
}

// ROLLED: kernel @directed
// ROLLED: loop @tap
void directed(const short in[100], int out[96]) {
  for (int x = 0; x < 96; ++x) {
    int sum = 0;
  tap:
    for (int j = 0; j < 5; ++j) {
#pragma HLS pipeline II=1
      sum += in[x + j];
    }
    out[x] = sum;
  }
}

// Each tap would need its own copy of the input.
// ROLLED: kernel @replayed
// ROLLED: loop @tap
void replayed(const short in[100], int out[40][96]) {
  for (int filter = 0; filter < 40; ++filter)
    for (int x = 0; x < 96; ++x) {
      int sum = 0;
    tap:
      for (int j = 0; j < 5; ++j)
        sum += in[x + j] << filter % 4;
      out[filter][x] = sum;
    }
}

// Nothing is read twice, so nothing would be gained.
// ROLLED: kernel @rows
// ROLLED: loop @column
void rows(const short in[200], const short vector[5], int out[40]) {
  for (int row = 0; row < 40; ++row) {
    int sum = 0;
  column:
    for (int j = 0; j < 5; ++j)
      sum += in[row * 5 + j] * vector[j];
    out[row] = sum;
  }
}
