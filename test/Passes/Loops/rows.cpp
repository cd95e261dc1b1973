// Rows whose bounds are loaded, read or triangular follow each other without draining.
// RUN: rm -rf %t
// RUN: for top in compressed ragged triangle chunks halving doubling strided following; do \
// RUN:   %weir compile %s --top $top -o %t --strict --check-passes 2>&1 | not grep "^.*'row.*'.*drains\|drains.* of 'row" || exit; \
// RUN: done
// RUN: %weir verify %s --top all -o %t --stall 20 --stages source,hls,rtl

#include <hls_stream.h>
#include <stdint.h>

// RUN: %weir compile %s --top compressed -o %t 2>&1 | FileCheck %s --check-prefix=COMPRESSED
// COMPRESSED: row_bounds {{ *}}fifo
void compressed(const uint8_t starts[9], const int16_t values[256], int y[8]) {
row:
  for (int r = 0; r < 8; ++r) {
    y[r] = 0;
    for (int e = starts[r]; e < starts[r + 1]; ++e) {
#pragma HLS pipeline II=1
      y[r] += values[e];
    }
  }
}

int ragged(const uint8_t lengths[8], const int16_t values[64]) {
  int first = 0, total = 0;
row:
  for (int r = 0; r < 8; ++r) {
    const int length = lengths[r] % 8;
    for (int e = 0; e < length; ++e) {
#pragma HLS pipeline II=1
      total += values[first + e] ^ r;
    }
    first += length;
  }
  return total + first;
}

void triangle(float m[12][12], const float column[12]) {
  for (int k = 0; k < 12; ++k)
  row:
    for (int i = k + 1; i < 12; ++i)
      for (int j = k + 1; j <= i; ++j) {
#pragma HLS pipeline II=1
        m[i][j] -= column[i] * column[j];
      }
}

// The C++ keeps the counted loop, in which Vitis finds its burst.
// RUN: %weir compile %s --top chunks -o %t && FileCheck %s --check-prefix=CHUNKS < %t/hls/chunks.cpp
// CHUNKS: for (
// CHUNKS-NOT: Merged
void chunks(hls::stream<uint8_t> &sizes, hls::stream<int> &in, int *out) {
row:
  for (int chunk = 0; chunk < 4; ++chunk) {
    const int size = sizes.read() % 16;
    for (int i = 0; i < size; ++i) {
#pragma HLS pipeline II=1
      out[16 * chunk + i] = in.read();
    }
  }
}

static void butterfly(int &u, int &v) {
  const unsigned first = u, t = unsigned(v) * v;
  u = first + t;
  v = first - t;
}

void halving(int a[64]) {
  for (int span = 32; span > 0; span /= 2)
  row:
    for (int first = 0; first < 64; first += 2 * span)
      for (int j = first; j < first + span; ++j) {
#pragma HLS pipeline II=2
        butterfly(a[j], a[j + span]);
      }
}

void doubling(int a[64]) {
  for (int length = 2; length <= 64; length <<= 1)
  row:
    for (int i = 0; i < 64; i += length)
      for (int j = 0; j < length / 2; ++j) {
#pragma HLS pipeline II=2
        butterfly(a[i + j], a[i + j + length / 2]);
      }
}

void strided(int a[64]) {
  for (int stage = 0; stage < 6; ++stage) {
    const int half = 1 << stage;
  row:
    for (int block = 0; block < 32 >> stage; ++block)
      for (int j = 0; j < half; ++j) {
#pragma HLS pipeline II=2
        butterfly(a[block * (2 << stage) + j], a[block * (2 << stage) + j + half]);
      }
  }
}

void following(int a[64]) {
  unsigned length, start, j;
  for (length = 32; length >= 2; length >>= 1)
  row:
    for (start = 0; start < 64; start = j + length)
      for (j = start; j < start + length; ++j) {
#pragma HLS pipeline II=2
        butterfly(a[j], a[j + length]);
      }
}

// Blocks that overlap do depend on each other, and so do bounds that the rows store.
// RUN: %weir compile %s --top declined -o %t --check-passes 2>&1 | FileCheck %s --check-prefix=DECLINED
// DECLINED: drains in each iteration of 'overlapping': one run of the inner loop may read
// DECLINED: drains in each iteration of 'growing': its bounds take more than a cycle
void declined(int a[64], uint8_t lengths[8], int b[8]) {
  for (int span = 16; span > 0; span /= 2)
  overlapping:
    for (int first = 0; first < 32; first += span)
      for (int j = first; j < first + span; ++j) {
#pragma HLS pipeline II=2
        butterfly(a[j], a[j + span]);
      }
growing:
  for (int r = 0; r < 7; ++r) {
    for (int e = 0; e < lengths[r] % 8; ++e) {
#pragma HLS pipeline II=1
      b[e] = r;
    }
    lengths[r + 1] += r;
  }
}

int all(const uint8_t starts[9], const uint8_t lengths[8], const int16_t values[256], int y[8],
        int a[64]) {
  compressed(starts, values, y);
  halving(a);
  doubling(a);
  strided(a);
  following(a);
  return ragged(lengths, values);
}
