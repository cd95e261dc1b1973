// Arrays that are used in row-major order become streams, with no storage.
// RUN: rm -rf %t
// RUN: %S/Inputs/storage.py %weir %s %t | FileCheck %s

#include "Inputs/streams.h"

// Stores in exclusive branches, and several loads of one element.
// CHECK-LABEL: branches:
// CHECK-NEXT: stores nothing
void branches(const int in[8][12], int out[8][12]) {
  STREAMS;
  for (int y = 0; y < 8; ++y)
    for (int x = 0; x < 12; ++x)
      if (in[y][x] & 1)
        out[y][x] = in[y][x] * 3;
      else
        out[y][x] = y - x;
}

// A header, then a payload.
// CHECK-LABEL: packets:
// CHECK-NEXT: stores nothing
void packets(const short in[6][9], short out[6][8]) {
  STREAMS;
  for (int p = 0; p < 6; ++p) {
    const short key = in[p][0];
    for (int i = 1; i < 9; ++i)
      out[p][i - 1] = in[p][i] ^ key;
  }
}

// Two reads in an iteration, put in order.
// CHECK-LABEL: pairs:
// CHECK-NEXT: stores nothing
void pairs(const char in[32], char out[16]) {
  STREAMS;
  for (int i = 0; i < 16; ++i)
    out[i] = in[2 * i + 1] - in[2 * i];
}

// An element that an inner loop repeats is read once.
// CHECK-LABEL: scaled:
// CHECK-NEXT: stores nothing
void scaled(const char in[12], int out[12][5]) {
  STREAMS;
  for (int i = 0; i < 12; ++i)
    for (int k = 0; k < 5; ++k)
      out[i][k] = in[i] << k;
}

// The whole array moves, however little is used.
// CHECK-LABEL: cropped:
// CHECK-NEXT: stores nothing
void cropped(const char in[20][30], char out[5][7]) {
  STREAMS;
  for (int y = 0; y < 5; ++y)
    for (int x = 0; x < 7; ++x)
      out[y][x] = in[y + 3][x + 11];
}

// CHECK-LABEL: ignored:
// CHECK-NEXT: stores nothing
void ignored(const char in[10], char out[4]) {
  STREAMS;
  for (int i = 0; i < 4; ++i)
    out[i] = i;
}

// Sizes set at run time.
// CHECK-LABEL: flat:
// CHECK-NEXT: stores nothing
// CHECK-NEXT: in moves rows*cols
void flat(const char in[400], char out[400], int rows, int cols) {
  STREAMS;
  assert(rows >= 1 && rows <= 16 && cols >= 1 && cols <= 25);
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < cols; ++x)
      out[y * cols + x] = in[y * cols + x] + y;
}

// CHECK-LABEL: product:
// CHECK-NEXT: stores nothing
// CHECK-NEXT: in moves cols*rows
void product(const char in[400], char out[400], int rows, int cols) {
  STREAMS;
  assert(rows >= 1 && rows <= 16 && cols >= 1 && cols <= 25);
  for (int i = 0; i < rows * cols; ++i)
    out[i] = in[i] + 1;
}

// An output that is its own accumulator.
// CHECK-LABEL: accumulated:
// CHECK-NEXT: stores nothing
void accumulated(const char in[6][20], int out[6]) {
  STREAMS;
  for (int r = 0; r < 6; ++r) {
    out[r] = 0;
    for (int c = 0; c < 20; ++c)
      out[r] += in[r][c];
  }
}

struct Rgb {
  uint8_t r, g, b;
};
struct Pad {
  uint8_t a;
  int b;
};
struct Quad {
  uint8_t px[4];
};

// Outputs that are written a field at a time.
// CHECK-LABEL: padded:
// CHECK-NEXT: stores nothing
void padded(const Rgb in[8][10], Pad out[8][10]) {
  STREAMS;
  for (int y = 0; y < 8; y++)
    for (int x = 0; x < 10; x++) {
      out[y][x].a = in[y][x].g;
      if (x & 1)
        out[y][x].b = in[y][x].b;
      else
        out[y][x].b = 3;
    }
}

// CHECK-LABEL: gathered:
// CHECK-NEXT: out_part: 1 x 32
void gathered(const uint8_t in[320], Quad out[80]) {
  STREAMS;
  for (int i = 0; i < 320; i++)
    out[i / 4].px[i % 4] = in[i];
}

// CHECK-LABEL: inner:
// CHECK-NEXT: warning: some elements of 'out' may not be written, and leave as zeros [stream-holes]
// CHECK-NEXT: out_inner: {{[12]}} x 8
void inner(const char in[8][10], char out[10][12]) {
  STREAMS;
  for (int y = 0; y < 8; ++y)
    for (int x = 0; x < 10; ++x)
      out[y + 1][x + 1] = in[y][x];
}

// CHECK-LABEL: sparse:
// CHECK-NEXT: warning: {{.*}} [stream-holes]
// CHECK-NEXT: stores nothing
void sparse(const uint8_t in[64], uint8_t out[64]) {
  STREAMS;
  for (int i = 0; i < 64; ++i)
    if (in[i] > 20)
      out[i] = 1;
}
