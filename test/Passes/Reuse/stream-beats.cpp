// A streamed array moves up to its loop's bound, or as far beyond it as the call really reaches.
// RUN: rm -rf %t
// RUN: %S/Inputs/storage.py %weir %s %t --beats | FileCheck %s

#include "Inputs/streams.h"

// The beats are for n = -1, 0, 1, ..., 9, with m = 5.

// CHECK-LABEL: pairs:
// CHECK-NEXT: stores nothing
// CHECK-NEXT: in moves 0 0 2 2 4 4 6 6 8 8 10
// CHECK-NEXT: out moves 0 0 1 1 2 2 3 3 4 4 5
void pairs(const int in[64], int out[32], int n) {
  STREAMS;
  for (int i = 0; i < n; i += 2)
    out[i / 2] = in[i] + in[i + 1];
}

// CHECK-LABEL: triples:
// CHECK-NEXT: stores nothing
// CHECK-NEXT: in moves 0 0 3 3 3 6 6 6 9 9 9
// CHECK-NEXT: out moves 0 0 3 3 3 6 6 6 9 9 9
void triples(const int in[63], int out[63], int n) {
  STREAMS;
  for (int i = 0; i < n; i += 3)
    for (int k = 0; k < 3; ++k) {
#pragma HLS unroll
      out[i + k] = in[i + k] + k;
    }
}

// What a stride skips before the bound still moves.
// CHECK-LABEL: skipping:
// CHECK: in moves 0 0 2 2 3 4 6 6 7 8 10
void skipping(const int in[64], int out[16], int n) {
  STREAMS;
  for (int i = 0; i < n; i += 4)
    out[i / 4] = in[i] - in[i + 1];
}

// CHECK-LABEL: thirds:
// CHECK: in moves 0 0 1 2 3 4 5 6 7 8 9
// CHECK-NEXT: out moves 0 0 1 1 1 2 2 2 3 3 3
void thirds(const int in[63], int out[21], int n) {
  STREAMS;
  for (int i = 0; i < n; i += 3)
    out[i / 3] = in[i];
}

// CHECK-LABEL: margin:
// CHECK: in moves 0 0 3 4 5 6 7 8 9 10 11
void margin(const int in[64], int out[62], int n) {
  STREAMS;
  for (int i = 0; i < n; ++i)
    out[i] = in[i] + in[i + 1] + in[i + 2];
}

// CHECK-LABEL: first:
// CHECK-NEXT: stores nothing
// CHECK-NEXT: in moves 1 1 1 2 3 4 5 6 7 8 9
void first(const int in[64], int out[1], int n) {
  STREAMS;
  int most = in[0];
  for (int i = 1; i < n; ++i)
    most = std::max(most, in[i]);
  out[0] = most;
}

// CHECK-LABEL: lesser:
// CHECK-NEXT: stores nothing
// CHECK-NEXT: in moves 0 0 1 2 3 4 5 5 5 5 5
void lesser(const int in[64], int out[64], int n, int m) {
  STREAMS;
  for (int i = 0; i < std::min(n, m); ++i)
    out[i] = in[i];
}

// CHECK-LABEL: unrolled:
// CHECK-NEXT: stores nothing
// CHECK-NEXT: in moves 0 0 1 2 3 4 5 6 7 8 9
// CHECK-NEXT: out moves 0 0 1 2 3 4 5 6 7 8 9
void unrolled(const int in[64], int out[64], int n) {
  STREAMS;
  for (int i = 0; i < n; ++i) {
#pragma HLS unroll factor = 4
    out[i] = in[i] + 1;
  }
}

// CHECK-LABEL: pooled:
// CHECK: in moves 0 0 12 12 24 24 36 36 48 48 60
void pooled(const short in[16][16], short out[8][8], int n, int m) {
  STREAMS;
  for (int y = 0; y < n; y += 2)
    for (int x = 0; x < m; x += 2)
      out[y / 2][x / 2] = in[y][x] + in[y][x + 1] + in[y + 1][x] + in[y + 1][x + 1];
}

// CHECK-LABEL: unsignedSteps:
// CHECK-NOT: frame
// CHECK: in moves 0 0 12 12 24 24 36 36 48 48 60
int unsignedSteps(const short in[16][16], short out[8][8], unsigned n, unsigned m) {
  STREAMS;
  unsigned y = 0;
  int sum = 0;
  for (; y < n; y += 2)
    for (unsigned x = 0; x < m; x += 2) {
      out[y / 2][x / 2] = in[y][x] + in[y + 1][x + 1];
      sum += in[y][x];
    }
  return sum + y;
}

// CHECK-LABEL: flatRows:
// CHECK: in moves 0 0 10 10 20 20 30 30 40 40 50
void flatRows(const short in[256], short out[8][16], int n, int m) {
  STREAMS;
  assert(n <= 16 && m >= 1 && m <= 16);
  for (int y = 0; y < n; y += 2)
    for (int x = 0; x < m; ++x)
      out[y / 2][x] = in[y * m + x] + in[(y + 1) * m + x];
}

// A region of interest is taken from a whole frame.
// CHECK-LABEL: region:
// CHECK: whole-frame-buffer
// CHECK-NOT: {{^}}in moves
// CHECK: out moves
void region(const int in[16], int out[16], int n, int m) {
  STREAMS;
  for (int i = 0; i < n; ++i)
    out[i] = in[m + i];
}

// CHECK-LABEL: wrapped:
// CHECK: in moves 0 0 1 2 3 4 5 6 7 8 9
void wrapped(const int in[64], int out[64], int n) {
  STREAMS;
  for (int i = 0; i < n; ++i)
    out[i] = in[(i + 1) % n] - in[i];
}

// CHECK-LABEL: masked:
// CHECK: in moves 0 0 1 2 3 4 5 6 7 8 9
void masked(const int in[64], int out[64], int n) {
  STREAMS;
  for (int i = 0; i < n; ++i)
    out[i] = in[(i + 1) & (n - 1)] - in[i];
}

// CHECK-LABEL: halves:
// CHECK: out moves 0 0 0 2 2 4 4 6 6 8 8
void halves(const int in[16], int out[16], int n) {
  STREAMS;
  for (int i = 0; i < n / 2; ++i) {
    out[i] = in[2 * i];
    out[n / 2 + i] = in[2 * i + 1];
  }
}

// CHECK-LABEL: shuffled:
// CHECK: in moves 0 0 1 2 3 4 5 6 7 8 9
void shuffled(const int in[16], int out[16], int n) {
  STREAMS;
  for (int i = 0; i < n; ++i)
    out[i] = in[i < n / 2 ? 2 * i : std::min(2 * (n - 1 - i) + 1, n - 1)];
}

// CHECK-LABEL: mirrored:
// CHECK: in moves {{.*}} 3 4 5 6 7 8 9{{$}}
void mirrored(const int in[16], int out[16], int n) {
  STREAMS;
  for (int i = 0; i < n; ++i)
    out[i] = in[i] - in[std::abs(i - 2)] + in[n - 1 - std::abs(n - 2 - i)];
}

// CHECK-LABEL: gathered:
// CHECK: the loop over 'in' may end early
void gathered(const int in[16], const uint8_t index[16], int out[16], int n) {
  STREAMS;
  for (int i = 0; i < n; ++i)
    out[i] = in[i] + in[index[i]];
}

// CHECK-LABEL: downward:
// CHECK: in moves 0 0 1 2 3 4 5 6 7 8 9
// CHECK-NEXT: out moves 0 0 1 2 3 4 5 6 7 8 9
void downward(const int in[16], int out[16], int n) {
  STREAMS;
  for (int i = n - 1; i >= 0; --i)
    out[n - 1 - i] = in[i];
}

// CHECK-LABEL: bothEnds:
// CHECK: the loop over 'in' may end early
void bothEnds(const int in[16], int out[16], uint8_t n) {
  STREAMS;
  int left = 0;
  int right = n - 1;
  for (int i = 0; i < n; ++i)
    out[i] = i & 1 ? in[right--] : in[left++];
}
