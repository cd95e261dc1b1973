// Arrays between tasks become streams, and the readers of one array share its storage.
// RUN: rm -rf %t
// RUN: %S/Inputs/storage.py %weir %s %t | FileCheck %s

#include "Inputs/streams.h"

static void across(const uint8_t in[12][80], short out[12][80]) {
  for (int y = 0; y < 12; ++y)
    for (int x = 0; x < 80; ++x)
      out[y][x] = y > 0 && y < 11 && x > 0 ? in[y - 1][x - 1] + in[y + 1][x - 1] - in[y][x] : 0;
}

static void down(const uint8_t in[12][80], short out[12][80]) {
  for (int y = 0; y < 12; ++y)
    for (int x = 0; x < 80; ++x)
      out[y][x] = y > 0 && y < 11 && x < 79 ? in[y - 1][x + 1] - in[y + 1][x + 1] : 0;
}

static void add(const short a[12][80], const short b[12][80], short out[12][80]) {
  for (int y = 0; y < 12; ++y)
    for (int x = 0; x < 80; ++x)
      out[y][x] = a[y][x] + b[y][x];
}

// Two stencils on one input use one pair of lines.
// CHECK-LABEL: siblings:
// CHECK-NEXT: a: {{.}} x 16
// CHECK-NEXT: b: {{.}} x 16
// CHECK-NEXT: in_lines: 80 x 16
// CHECK-NEXT: in_window: {{.}} x 8
// CHECK-NEXT: in_windows2: {{.}} x 16
void siblings(const uint8_t in[12][80], short out[12][80]) {
  STREAMS;
#pragma HLS dataflow
  short a[12][80], b[12][80];
  across(in, a);
  down(in, b);
  add(a, b, out);
}

// CHECK-LABEL: siblingsInMemory:
// CHECK-NEXT: a: {{.}} x 16
// CHECK-NEXT: b: {{.}} x 16
// CHECK-NEXT: in_lines: 80 x 16
// CHECK-NEXT: in_window: {{.}} x 8
// CHECK-NEXT: in_windows2: {{.}} x 16
void siblingsInMemory(const uint8_t in[12][80], short out[12][80]) {
#pragma HLS dataflow
  short a[12][80], b[12][80];
  across(in, a);
  down(in, b);
  add(a, b, out);
}

static void sharpen(const short blurred[12][80], const uint8_t in[12][80], short out[12][80]) {
  for (int y = 0; y < 12; ++y)
    for (int x = 0; x < 80; ++x)
      out[y][x] = 2 * in[y][x] - blurred[y][x];
}

// The bypass takes its pixels from the lines, and needs no row of its own.
// CHECK-LABEL: bypass:
// CHECK-NEXT: remark: 'blurred' is not partitioned: it moves as a stream [partition-of-stream]
// CHECK-NEXT: blurred: {{.}} x 16
// CHECK-NEXT: in_for_sharpen: {{.}} x 8
// CHECK-NEXT: in_lines: 80 x 16
void bypass(const uint8_t in[12][80], short out[12][80]) {
  STREAMS;
#pragma HLS dataflow
  short blurred[12][80];
#pragma HLS array_partition variable=blurred cyclic factor=2 dim=2
  across(in, blurred);
  sharpen(blurred, in, out);
}

static void spread(const uint8_t in[40], uint8_t out[40][8]) {
  for (int i = 0; i < 40; ++i) {
#pragma HLS pipeline II=1
    for (int k = 0; k < 8; ++k)
      out[i][k] = in[i] + k;
  }
}

static void serial(const uint8_t in[40][8], uint8_t out[40][8]) {
  for (int i = 0; i < 40; ++i)
    for (int k = 0; k < 8; ++k) {
#pragma HLS pipeline II=1
      out[i][k] = in[i][k] * 3;
    }
}

// Eight elements of an iteration travel as one word.
// CHECK-LABEL: narrowed:
// CHECK-NEXT: wide: {{[12]}} x 64
void narrowed(const uint8_t in[40], uint8_t out[40][8]) {
  STREAMS;
#pragma HLS dataflow
  uint8_t wide[40][8];
  spread(in, wide);
  serial(wide, out);
}

static void turn(const uint8_t in[40][8], uint8_t out[40][8]) {
  for (int k = 0; k < 8; ++k)
    for (int i = 0; i < 40; ++i)
      out[i][k] = in[i][k];
}

// CHECK-LABEL: columns:
// CHECK-NEXT: remark: 'turned' is stored whole between its tasks, because its elements are not written once each in row-major order [no-reuse]
// CHECK-NEXT: turned: 320 x 8
void columns(const uint8_t in[40][8], uint8_t out[40][8]) {
#pragma HLS dataflow
  uint8_t turned[40][8];
  turn(in, turned);
  serial(turned, out);
}

static void rise(const uint8_t in[6][20], uint8_t out[6][20]) {
  for (int y = 0; y < 6; ++y)
    for (int x = 0; x < 20; ++x)
      out[y][x] = y < 5 ? in[y + 1][x] - in[y][x] : 0;
}

// The lines run on from frame to frame: three frames and two rows of look-ahead.
// RUN: grep '^  "cycles": 4[01][0-9],' %t/frames/report.json
// CHECK-LABEL: frames:
// CHECK-NEXT: in_lines: 20 x 8
// CHECK-NEXT: once: {{.}} x 8
// CHECK-NEXT: once_lines: 20 x 8
void frames(const uint8_t in[3][6][20], uint8_t out[3][6][20]) {
  STREAMS;
  for (int frame = 0; frame < 3; ++frame) {
#pragma HLS dataflow
    uint8_t once[6][20];
    rise(in[frame], once);
    rise(once, out[frame]);
  }
}

// A bypass that leaves out the border neither waits for the last row nor stores one.
// RUN: grep '^  "cycles": 24[0-9],' %t/cropped/report.json
// CHECK-LABEL: cropped:
// CHECK-NEXT: edges: {{.}} x 8
// CHECK-NEXT: in_for_{{.*}}: {{.}} x 8
// CHECK-NEXT: in_lines: 40 x 16
void cropped(const uint8_t in[6][40], uint8_t out[4][40]) {
  STREAMS;
#pragma HLS dataflow
  uint8_t edges[4][40];
  for (int y = 0; y < 4; ++y)
    for (int x = 0; x < 40; ++x)
      edges[y][x] = in[y][x] - 2 * in[y + 1][x] + in[y + 2][x];
  for (int y = 0; y < 4; ++y)
    for (int x = 0; x < 40; ++x)
      out[y][x] = in[y + 1][x] - edges[y][x];
}

// CHECK-LABEL: oneLongLoop:
// CHECK-NEXT: in_for_{{.*}}: {{.}} x 8
// CHECK-NEXT: in_lines: 20 x 8
// CHECK-NEXT: slope: {{.}} x 8
void oneLongLoop(const uint8_t in[120], uint8_t out[120], int h, int w) {
  STREAMS;
#pragma HLS dataflow
  assert(h >= 1 && h <= 6 && w >= 1 && w <= 20);
  uint8_t slope[120];
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      slope[y * w + x] = y < h - 1 ? in[(y + 1) * w + x] - in[y * w + x] : 0;
  for (int i = 0; i < h * w; ++i)
    out[i] = in[i] + slope[i];
}

// A bypass that must wait for the whole frame says so.
// CHECK-LABEL: lessTheMean:
// CHECK-NEXT: warning: all of 'in_for_{{.*}}' is buffered (9{{...}} bits){{.*}} [whole-frame-buffer]
void lessTheMean(const int in[300], int out[300]) {
  STREAMS;
#pragma HLS dataflow
  unsigned sum = 0;
  for (int i = 0; i < 300; ++i)
    sum += in[i];
  for (int i = 0; i < 300; ++i)
    out[i] = in[i] - sum / 256;
}

// A reader that needs the whole array at once finds it in RAM, not in a window of registers.
// RUN: %weir compile %s --top folded --check-passes -o %t.folded 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FOLDED --implicit-check-not=_window
// FOLDED: 'middle' is stored whole between its tasks
void folded(const int in[4][64], int out[4][64]) {
  for (int row = 0; row < 4; ++row) {
#pragma HLS dataflow
    int middle[64];
    for (int i = 0; i < 64; ++i)
      middle[i] = in[row][i] >> 1;
    for (int i = 0; i < 64; ++i)
      out[row][i] = middle[63 - i] ^ middle[i];
  }
}
