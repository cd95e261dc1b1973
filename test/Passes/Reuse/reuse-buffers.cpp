// Each form of buffer keeps the results, stores what it should, and is the best that fits.
// stencils.test covers the regular stencils.
// RUN: rm -rf %t
// RUN: %S/Inputs/storage.py %weir %s %t | FileCheck %s

#include "Inputs/streams.h"

constexpr int H = 12;
constexpr int W = 40;

// Delay lines, under sizes set at run time.
// CHECK-LABEL: halved:
// CHECK-NEXT: in_lines: 24 x 8
// CHECK-NEXT: in_window: 1 x 8
// CHECK-NEXT: in moves rows, cols
// CHECK-NEXT: out moves (rows)/2, (cols)/2
void halved(const char in[16][24], char out[8][12], int rows, int cols) {
  STREAMS;
  assert(rows >= 0 && rows <= 16 && cols >= 0 && cols <= 24);
  for (int y = 0; y < rows / 2; ++y)
    for (int x = 0; x < cols / 2; ++x)
      out[y][x] = in[2 * y][2 * x] + in[2 * y + 1][2 * x + 1];
}

// The declared size bounds them where no assertion does.
// CHECK-LABEL: unasserted:
// CHECK-NEXT: in_lines: 48 x 8
void unasserted(const char in[16][24], char out[14][22], unsigned rows, int cols) {
  STREAMS;
  for (unsigned y = 0; y < rows - 2; ++y)
    for (int x = 0; x < cols - 2; ++x)
      out[y][x] = in[y][x] + in[y + 2][x + 2];
}

// CHECK-LABEL: breaking:
// CHECK-NEXT: in_lines: 40 x 8
void breaking(const uint8_t in[H][W], uint8_t out[H][W], int h, int w) {
  STREAMS;
  for (int y = 0; y < H; y++) {
    if (y >= h)
      break;
    for (int x = 0; x < W; x++) {
#pragma HLS pipeline II=1
      if (x >= w)
        break;
      out[y][x] = y > 0 && x > 0 ? in[y][x] - in[y - 1][x - 1] : 0;
    }
  }
}

// CHECK-LABEL: flatClamp:
// CHECK-NEXT: in_lines: 40 x 16
void flatClamp(const uint8_t in[H * W], uint8_t out[H * W], int h, int w) {
  STREAMS;
  assert(h > 0 && h <= H);
  assert(w > 0 && w <= W);
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
#pragma HLS pipeline II=1
      int i = y * w + x;
      int a = in[i];
      if (y > 0)
        a += in[i - w];
      if (y < h - 1)
        a += in[i + w];
      a += x > 0 ? in[i - 1] : in[i];
      a += in[x < w - 1 ? i + 1 : i];
      out[i] = a;
    }
}

// CHECK-LABEL: volume:
// CHECK-NEXT: in_lines: 120 x 8
// CHECK-NEXT: in moves d*h*w
void volume(const uint8_t in[8 * 10 * 12], uint8_t out[8 * 10 * 12], int d, int h, int w) {
  STREAMS;
  assert(d > 0 && d <= 8 && h > 0 && h <= 10 && w > 0 && w <= 12);
  for (int z = 0; z < d; z++)
    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++) {
#pragma HLS pipeline II=1
        out[(z * h + y) * w + x] =
            in[(z * h + y) * w + x] + (z > 0 ? in[((z - 1) * h + y) * w + x] : 0);
      }
}

// CHECK-LABEL: oneLoop:
// CHECK-NEXT: in_lines: 50 x 8
void oneLoop(const char in[10][50], char out[500]) {
  STREAMS;
  for (int i = 0; i < 500; ++i) {
    const int y = i / 50, x = i % 50;
    out[i] = y > 0 && x > 0 ? in[y][x] - in[y - 1][x - 1] : 0;
  }
}

// CHECK-LABEL: radius:
// CHECK-NEXT: in_lines: 40 x 16
void radius(const uint8_t in[H][W], uint8_t out[H][W], int r) {
  STREAMS;
  assert(r >= 0 && r <= 2);
  for (int y = 0; y < H; y++)
    for (int x = 0; x < W; x++) {
#pragma HLS pipeline II=1
      out[y][x] = in[std::max(y - r, 0)][x] + in[y][std::min(x + r, W - 1)];
    }
}

// CHECK-LABEL: bus:
// CHECK:      in_fetched: {{.}} x 8
// CHECK-NEXT: in_lines: 40 x 16
void bus(const uint8_t *in, uint8_t *out, int rows, int cols) {
#pragma HLS interface m_axi port=in depth=1200 bundle=a
#pragma HLS interface m_axi port=out depth=1200 bundle=b
  assert(rows >= 3 && rows <= 30 && cols >= 3 && cols <= 40);
  for (int y = 0; y < rows - 2; ++y)
    for (int x = 0; x < cols - 2; ++x) {
#pragma HLS pipeline II=1
      int sum = 0;
      for (int i = 0; i < 3; ++i)
        for (int j = 0; j < 3; ++j)
          sum += in[(y + i) * cols + x + j];
      out[y * (cols - 2) + x] = sum;
    }
}

// A short row that is read again.
// CHECK-LABEL: returned:
// CHECK-NEXT: in_ring: 16 x 8
int returned(const char in[10][12]) {
#pragma HLS interface axis port=in
  int sum = 0;
  for (int y = 0; y < 9; ++y)
    for (int k = 0; k < 3; ++k)
      for (int x = 0; x < 12; ++x)
        sum += in[y][x] * (k + 1);
  return sum;
}

// A ring holds one vector if the first pass keeps pace with the input, and two if it outruns it.
// CHECK-LABEL: replayed:
// CHECK-NEXT: in_ring: 97 x 16
void replayed(const short in[3][96], int out[3][4]) {
  STREAMS;
  for (int b = 0; b < 3; ++b)
    for (int o = 0; o < 4; ++o) {
      int sum = 0;
      for (int i = 0; i < 96; ++i) {
#pragma HLS pipeline II=1
        sum += in[b][i] * (i ^ o);
      }
      out[b][o] = sum;
    }
}

// CHECK-LABEL: wideReplay:
// CHECK-NEXT: in_ring: 24 x 128
void wideReplay(const short in[3][96], int out[3][20]) {
  STREAMS;
  for (int b = 0; b < 3; ++b)
    for (int o = 0; o < 20; ++o) {
      int sum = 0;
      for (int i = 0; i < 96; ++i) {
#pragma HLS pipeline II=1
#pragma HLS unroll factor=8
        sum += in[b][i] ^ (i + o);
      }
      out[b][o] = sum;
    }
}

// CHECK-LABEL: runTimeRows:
// CHECK-NEXT: in_ring: 201 x 16
void runTimeRows(const int16_t in[5][200], int out[5][3], int n, int len) {
  STREAMS;
  assert(n > 0 && n <= 5);
  assert(len > 0 && len <= 200);
  for (int b = 0; b < n; b++)
    for (int o = 0; o < 3; o++) {
      int a = 0;
      for (int i = 0; i < len; i++)
        a += in[b][i] ^ o;
      out[b][o] = a;
    }
}

// A window whose loops are not unrolled.
// CHECK-LABEL: rolled:
// CHECK-NEXT: in_ring: 2{{[12].}} x 8
void rolled(const char in[5][12][8], int out[5][12][1]) {
  STREAMS;
  for (int y = 0; y < 5; ++y)
    for (int x = 0; x < 12; ++x)
      for (int o = 0; o < 1; ++o) {
        int sum = 0;
        for (int i = -1; i <= 1; ++i)
          for (int j = -1; j <= 1; ++j)
            for (int c = 0; c < 8; ++c) {
#pragma HLS pipeline II=1
              if (y + i >= 0 && y + i < 5 && x + j >= 0 && x + j < 12)
                sum += in[y + i][x + j][c] ^ (o + c);
            }
        out[y][x][o] = sum;
      }
}

// CHECK-LABEL: doubled:
// CHECK-NEXT: in_ring: 101 x 8
void doubled(const char in[4][100], char out[8][200]) {
  STREAMS;
  for (int y = 0; y < 8; ++y)
    for (int x = 0; x < 200; ++x)
      out[y][x] = in[y / 2][x / 2];
}

// CHECK-LABEL: mirrored:
// CHECK-NEXT: in_ring: 201 x 8
void mirrored(const char in[10][100], char out[10][100]) {
  STREAMS;
  for (int y = 0; y < 10; ++y)
    for (int x = 0; x < 100; ++x)
      out[y][x] = in[y][99 - x];
}

// What no buffer fits is copied a part at a time, or whole, and says why.
// CHECK-LABEL: flipped:
// CHECK-NEXT: remark: 'out' is copied 100 elements at a time, {{.*}} [partial-buffer]
// CHECK-NEXT: out_part: 100 x 8
void flipped(const char in[10][100], char out[10][100]) {
  STREAMS;
  for (int y = 0; y < 10; ++y)
    for (int x = 0; x < 100; ++x)
      out[y][99 - x] = in[y][x];
}

// CHECK-LABEL: transposed:
// CHECK-NEXT: warning: all of 'in' is buffered {{.*}} [whole-frame-buffer]
void transposed(const int in[20][30], int out[30][20]) {
  STREAMS;
  for (int y = 0; y < 30; ++y)
    for (int x = 0; x < 20; ++x)
      out[y][x] = in[x][y];
}

// CHECK-LABEL: looked:
// CHECK-NEXT: warning: all of 'in' is buffered (9600 bits), because this subscript depends on data
// CHECK-NEXT: in_frame: 600 x 16
void looked(const uint16_t in[600], uint16_t out[600]) {
  STREAMS;
  for (int i = 0; i < 600; ++i)
    out[i] = in[in[i] % 600];
}

// CHECK-LABEL: forbidden:
// CHECK-NEXT: warning: all of 'in' is buffered {{.*}} its reuse buffer is turned off
void forbidden(const int in[H][W], int out[H][W]) {
  STREAMS;
#pragma weir reuse variable=in off
  for (int y = 0; y < H; ++y)
    for (int x = 0; x < W; ++x)
      out[y][x] = in[y][x] + in[std::max(y - 1, 0)][x];
}

// A memory port gets a buffer only where that is faster.
// CHECK-LABEL: enoughPorts:
// CHECK-NEXT: stores nothing
void enoughPorts(const int in[H][W], int out[H - 1][W]) {
  for (int y = 0; y < H - 1; ++y)
    for (int x = 0; x < W; ++x)
      out[y][x] = in[y][x] + in[y + 1][x];
}

// CHECK-LABEL: gathering:
// CHECK-NEXT: remark: no reuse buffer for 'in', because this subscript depends on data [no-reuse]
void gathering(const int in[600], const uint8_t at[20], int out[20]) {
  for (int i = 0; i < 20; ++i)
    out[i] = in[at[i]] + in[2 * at[i]] + in[at[i] + 300];
}
