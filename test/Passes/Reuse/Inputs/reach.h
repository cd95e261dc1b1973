#pragma once

// Each kernel reads `in` as a pointer, or as anything else that takes a subscript.
#include <cassert>

#define KERNELS(X)                                                                                 \
  X(taps) X(table) X(before) X(strided) X(cross) X(pooled) X(pitched) X(flagged) X(hoisted)
#define BODY(name)                                                                                 \
  template <typename In> void name##Body(In in, int out[64], int n, int m, int pitch)

BODY(taps) {
  for (int i = 0; i < n; ++i)
    out[i] = in[i] + in[i + 1] + in[i + 2];
}

BODY(table) {
  for (int y = 0; y < n; ++y)
    for (int x = 0; x < m; ++x)
      out[y * 8 + x] = (x ^ in[0]) + (y ^ in[1]) + in[2];
}

BODY(before) {
  for (int i = 0; i < n; ++i)
    out[i] = in[i - 1] + in[i] - 2 * in[i + 1];
}

BODY(strided) {
  for (int i = 0; i < n; i += 3)
    out[i] = in[i] + in[i + 2] - 2 * in[i + 1] + in[i + 3];
}

// The last corner of the image is never read.
BODY(cross) {
  assert(n >= -2 && m >= -2 && m <= 8);
  for (int y = 1; y < n - 1; ++y)
    for (int x = 1; x < m - 1; ++x)
      out[y * 8 + x] =
          in[(y - 1) * m + x] + in[y * m + x - 1] - 2 * in[y * m + x + 1] - in[(y + 1) * m + x];
}

BODY(pooled) {
  assert(m <= 8);
  for (int y = 0; y < n / 2; ++y)
    for (int x = 0; x < m / 2; ++x)
      out[y * 8 + x] = in[2 * y * m + 2 * x] + in[2 * y * m + 2 * x + 1] -
                       in[(2 * y + 1) * m + 2 * x] - 2 * in[(2 * y + 1) * m + 2 * x + 1];
}

BODY(pitched) {
  assert(m <= 8);
  for (int y = 0; y < n; ++y)
    for (int x = 0; x < m; ++x)
      out[y * 8 + x] = in[y * pitch + x] + in[y * pitch + x + 1] - in[(y + 1) * pitch + x] -
                       2 * in[(y + 1) * pitch + x + 1];
}

BODY(flagged) {
  for (int i = 0; i < 16; ++i)
    if (i < n && m > 2)
      out[i] = in[i] + in[i + 1] + (pitch > 3 ? in[i + 4] : in[i + 2]);
}

BODY(hoisted) {
  for (int i = 0; i < n; ++i)
    if (out[i] + i > m)
      out[i] = in[5];
}
