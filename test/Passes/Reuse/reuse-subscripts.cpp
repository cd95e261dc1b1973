// Subscripts that reach an array through pointers, counters and pitches get the same buffers as
// plain ones, and the nearest forms that are not regular get none.
// RUN: rm -rf %t
// RUN: %S/Inputs/storage.py %weir %s %t | FileCheck %s

#include "Inputs/streams.h"

constexpr int H = 6;
constexpr int W = 20;

// CHECK-LABEL: rowPointers:
// CHECK-NEXT: in_lines: 20 x 8
void rowPointers(const uint8_t in[H][W], uint8_t out[H][W]) {
  STREAMS;
  uint8_t *next = &out[0][0];
  for (int y = 0; y < H; ++y) {
    const uint8_t *above = in[y > 0 ? y - 1 : 0];
    for (int x = 0; x < W; ++x)
      *next++ = in[y][x] - above[x > 0 ? x - 1 : 0];
  }
}

// CHECK-LABEL: outputCounter:
// CHECK-NEXT: in_lines: 20 x 8
// CHECK-NEXT: in moves h*w
// CHECK-NEXT: out moves h*w-w
void outputCounter(const uint8_t in[H * W], uint8_t out[H * W], uint8_t h, uint8_t w) {
  STREAMS;
  assert(h >= 1 && h <= H && w >= 2 && w <= W);
  int n = 0;
  for (int y = 1; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[n++] = in[y * w + x] - in[(y - 1) * w + x];
}

// CHECK-LABEL: wrappingCounters:
// CHECK-NEXT: in_lines: 20 x 8
void wrappingCounters(const uint8_t in[2][H][W], uint8_t out[2][H][W]) {
  STREAMS;
  for (int i = 0, frame = 0, y = 0, x = 0; i < 2 * H * W; ++i) {
    out[frame][y][x] = y > 0 ? in[frame][y][x] - in[frame][y - 1][x] : 0;
    if (++x < W)
      continue;
    x = 0;
    if (++y == H) {
      y = 0;
      ++frame;
    }
  }
}

// The last row is cut short, so this loop is no nest.
// CHECK-LABEL: raggedCounters:
// CHECK-NEXT: remark: all of 'in' is buffered
void raggedCounters(const uint8_t in[H][W], uint8_t out[H * W - 3]) {
  STREAMS;
  for (int i = 0, y = 0, x = 0; i < H * W - 3; ++i) {
    out[i] = y > 0 ? in[y][x] - in[y - 1][x] : 0;
    if (++x == W) {
      x = 0;
      ++y;
    }
  }
}

// CHECK-LABEL: dividedByWidth:
// CHECK-NEXT: in_lines: 20 x 8
void dividedByWidth(const uint8_t in[H][W], uint8_t out[H][W], int h, int w) {
  STREAMS;
  assert(h >= 1 && h <= H && w >= 1 && w <= W);
  for (int i = 0; i < h * w; ++i)
    out[i / w][i % w] = i / w > 0 ? in[i / w][i % w] - in[i / w - 1][i % w] : 0;
}

// CHECK-LABEL: compacted:
// CHECK-NEXT: warning: some elements of 'out' may not be written
// CHECK-NEXT: stores nothing
void compacted(const uint8_t in[W], uint8_t out[W]) {
  STREAMS;
  int n = 0;
  for (int i = 0; i < W; ++i)
    if (in[i] % 2 != 0)
      out[n++] = in[i];
}

// Here an element may be written twice.
// CHECK-LABEL: overwritten:
// CHECK: out_frame: 20 x 8
void overwritten(const uint8_t in[W], uint8_t out[W]) {
  STREAMS;
  int n = 0;
  for (int i = 0; i < W; ++i) {
    out[n] = in[i];
    n += in[i] % 2;
  }
}

// CHECK-LABEL: flatPooling:
// CHECK-NEXT: in_lines: 20 x 8
// CHECK: out moves (h*w)/2
void flatPooling(const uint8_t in[H * W], uint8_t out[H * W / 4], int h, int w) {
  STREAMS;
  assert(h >= 1 && h <= H / 2 && w >= 2 && w <= W && w % 2 == 0);
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w / 2; ++x)
      out[y * (w / 2) + x] = std::max(in[2 * y * w + 2 * x], in[(2 * y + 1) * w + 2 * x + 1]);
}

// The lines are as long as a row in use, not as the pitch, and the rows may even overlap.
// CHECK-LABEL: pitched:
// CHECK: in_lines: 20 x 16
void pitched(const uint8_t in[H * 64], uint8_t out[H][W], int w, int pitch) {
  assert(w >= 1 && w <= W && pitch >= 0 && pitch <= 64);
  for (int y = 0; y < H - 2; ++y)
    for (int x = 0; x < w; ++x)
      out[y][x] = in[y * pitch + x] + in[(y + 1) * pitch + x] + in[(y + 2) * pitch + x];
}

// Loops over a clamped window unroll, and the weights are read once.
// RUN: grep '^  "cycles": 1[45][0-9],' %t/clampedWindow/report.json
// CHECK-LABEL: clampedWindow:
// CHECK-NEXT: in_lines: 20 x 16
void clampedWindow(const uint8_t in[H][W], const int8_t weights[3], int out[H][W]) {
  STREAMS;
  for (int y = 0; y < H; ++y)
    for (int x = 0; x < W; ++x) {
#pragma HLS pipeline II=1
      int sum = 0;
      for (int row = std::max(y - 1, 0); row <= std::min(y + 1, H - 1); ++row)
        sum += in[row][x];
      out[y][x] = (sum ^ weights[0]) + (sum ^ weights[1]) + (sum ^ weights[2]);
    }
}

// Data choose among the taps, through a switch that covers every value.
// CHECK-LABEL: steered:
// CHECK-NEXT: in_lines: 20 x 8
void steered(const uint8_t in[H][W], uint8_t out[H - 1][W - 1]) {
  STREAMS;
  for (int y = 0; y < H - 1; ++y)
    for (int x = 0; x < W - 1; ++x) {
      int down = 1;
      int across = 1;
      switch (in[y][x] & 3) {
      case 0:
        down = 0;
        break;
      case 1:
        across = 0;
        break;
      case 2:
        break;
      default:
        down = across = 0;
      }
      out[y][x] = in[y + down][x + across];
    }
}
