// In a flat array, a column or a row may be negative while the element is in bounds.
#include <cassert>

// RUN: %weir compile %s --top flip --check-passes -o %t.flip
// RUN: grep 'variable=in dim=1 size=h\*w' %t.flip/hls/flip.cpp
void flip(const int in[64], int out[64], int h, int w) {
#pragma HLS interface axis port=in
  assert(h >= 0 && h <= 8 && w >= 0 && w <= 8);
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = in[y * w + w - 1 - x];
}

// RUN: %weir compile %s --top previous --check-passes -o %t.previous
// RUN: grep 'variable=in dim=1 size=h\*w' %t.previous/hls/previous.cpp
void previous(const int in[64], int out[64], int h, int w) {
#pragma HLS interface axis port=in
  assert(h >= 0 && h <= 8 && w >= 0 && w <= 8);
  for (int y = 1; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = in[y * w + x] - in[y * w + x - 1];
}

// RUN: %weir compile %s --top above --check-passes -o %t.above
void above(const int in[256], int out[6][8], int h, int w, int pitch, int dy) {
#pragma HLS interface m_axi port=in
  assert(h >= 0 && h <= 6 && w >= 0 && w <= 8 && pitch >= 8 && pitch <= 16 && dy >= -1 && dy <= 0);
  const int *inside = in + 17;
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y][x] = inside[(y + dy) * pitch + x] + inside[y * pitch + x - 1] +
                  inside[y * pitch + x + 1] + inside[(y + 1) * pitch + x];
}

// A loop bound may be a sum along a lane.
// RUN: %weir compile %s --top summed --check-passes -o %t.summed
void summed(const int in[64], int out[16], int a, int b, int c, int d) {
#pragma HLS interface axis port=in
  const int lengths[4] = {a & 3, b & 3, c & 3, d & 3};
  int n = 0;
  for (int k = 0; k < 4; ++k) {
#pragma HLS unroll
    n += lengths[k];
  }
  for (int x = 0; x < n; ++x)
    out[x] = in[x] + in[x + 1] + in[x + 2];
}

// Nothing is fetched from beyond the array, though a rectangle around the reads would be.
// RUN: %weir compile %s --top before --check-passes -o %t.before
// RUN: %weir compile %s --top corner --check-passes -o %t.corner
void before(const char in[72], short out[72], int pitch) {
#pragma HLS interface m_axi port=in
  assert(pitch >= 9 && pitch <= 12);
  for (int y = 1; y < 6; ++y)
    for (int x = 0; x < 9; ++x)
      out[y * 9 + x] = in[y * pitch + x - 1] + in[y * pitch + x];
}

void corner(const char in[48], short out[48], int pitch) {
#pragma HLS interface m_axi port=in
  assert(pitch >= 7 && pitch <= 8);
  for (int y = 0; y < 5; ++y)
    for (int x = 0; x < 8; ++x)
      out[y * 8 + x] = in[y * pitch + x] + in[y * pitch + x + 1] + in[(y + 1) * pitch + x];
}

// A mirrored row takes no further row from the stream.
// RUN: %weir compile %s --top mixed --check-passes -o %t.mixed
// RUN: grep 'variable=in dim=1 size=h\*w$' %t.mixed/hls/mixed.cpp
void mixed(const int in[64], int out[64], int h, int w) {
#pragma HLS interface axis port=in
  assert(h >= 0 && h <= 7 && w >= 0 && w <= 8);
  for (int y = 1; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = in[y * w + w - 1 - x] - in[y * w + x - 1];
}

// A pitch may be negative, or zero, or a cast of its argument.
// DEFINE: %{call} = %weir verify %s --stages source,hls --calls 1
// RUN: %{call} --top bottomUp --set start=8 --set pitch=-8 -o %t.bottomUp
void bottomUp(const int in[64], int out[4][8], int start, int pitch) {
#pragma HLS interface m_axi port=in
  assert(pitch >= -20 && pitch <= 20 && start >= 0 && start <= 8);
  for (int y = 0; y < 2; ++y)
    for (int x = 0; x < 8; ++x) {
      const int *pixel = in + start + y * pitch + x;
      out[y][x] = pixel[0] + pixel[1] + pixel[2];
    }
}

// RUN: %{call} --top repeated --set h=40 --set pitch=0 -o %t.repeated
void repeated(const int in[16], int out[40][4], int h, int pitch) {
#pragma HLS interface m_axi port=in
  assert(h >= 0 && h <= 40 && pitch >= 0 && pitch <= 8);
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < 4; ++x)
      out[y][x] = in[y * pitch + x] + in[y * pitch + x + 1] + in[y * pitch + x + 2];
}

// RUN: %{call} --top cast --set pitch=-56 -o %t.cast
void cast(const int in[1024], int out[4][8], signed char pitch) {
#pragma HLS interface m_axi port=in
  for (int y = 0; y < 4; ++y)
    for (int x = 0; x < 8; ++x)
      out[y][x] = in[y * (unsigned char)pitch + x] + in[y * (unsigned char)pitch + x + 1];
}

// Rows of no elements are not counted.
// RUN: %{call} --top rowsSeen --set h=3 --set w=0 -o %t.rowsSeen
int rowsSeen(const int in[8][8], int out[64], int h, int w) {
#pragma HLS interface axis port=in
  assert(h >= 0 && h <= 8 && w >= 0 && w <= 8);
  int x = 0;
  int y = 0;
  for (int i = 0; i < h * w; ++i) {
    out[i] = in[y][x];
    if (++x == w) {
      x = 0;
      ++y;
    }
  }
  return y;
}

// The emitted C++ states this extent, and keeps both loops.
// RUN: %weir compile %s --top unmerged -o %t.unmerged
// RUN: %weir compile %t.unmerged/hls/unmerged.cpp --top unmerged --no-infer --check-passes -o %t.again
void unmerged(const int in[28], int out[28], int h, int w) {
#pragma HLS interface axis port=in
  assert(h >= 2 && h <= 7 && w >= 0 && w <= 4);
  for (int y = 1; y < h; ++y)
    for (int x = 0; x < w; ++x) {
#pragma HLS loop_flatten off
      out[y * w + x] = in[(y - 1) * w + x];
    }
}
