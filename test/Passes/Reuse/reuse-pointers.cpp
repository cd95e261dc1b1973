// A buffer fetches ahead, but not past what a call of the source may count on behind a pointer.
#include <algorithm>
#include <cassert>

// DEFINE: %{plan} = %weir compile %s -o %t --check-passes --print-after=plan-reuse --top

// RUN: %{plan} valid 2>&1 | FileCheck %s --check-prefix=FETCHED
// RUN: %{plan} guarded 2>&1 | FileCheck %s --check-prefix=FETCHED
// RUN: %{plan} clamped 2>&1 | FileCheck %s --check-prefix=FETCHED
// RUN: %{plan} strided 2>&1 | FileCheck %s --check-prefix=FETCHED
// RUN: %{plan} promised 2>&1 | FileCheck %s --check-prefix=FETCHED
// FETCHED: loop @in_fetch
void valid(const int *in, int out[64], int n) {
  for (int i = 0; i < n; ++i)
    out[i] = in[i] + in[i + 1] + in[i + 2];
}

void guarded(const int *in, int out[64], int h, int w) {
  assert(w <= 8);
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      if (y > 0 && y < h - 1 && x > 0)
        out[y * w + x] = in[(y - 1) * w + x] + in[y * w + x - 1] + in[(y + 1) * w + x];
}

void clamped(const int *in, int out[64], int h, int w) {
  assert(w <= 8);
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = in[std::max(y - 1, 0) * w + x] + in[std::min(y + 1, h - 1) * w + x];
}

void strided(const int *in, int out[64], int h) {
  for (int y = 0; y < (h - 1) / 2; ++y)
    for (int x = 0; x < 8; ++x)
      out[y * 8 + x] = in[y * 16 + x] + in[y * 16 + 8 + x] + in[y * 16 + 16 + x];
}

void promised(const int *in, const bool mask[64], int out[64]) {
#pragma weir reuse variable=in
  for (int i = 0; i < 64; ++i)
    if (mask[i])
      out[i] = in[i] + in[i + 1] + in[i + 2];
}

// RUN: %{plan} optional 2>&1 | FileCheck %s --check-prefix=OPTIONAL
// OPTIONAL: %[[COUNT:.*]] = select %{{.*}}, 0, 66
// OPTIONAL: loop @in_fetch {{.*}} < %[[COUNT]]
void optional(const int *in, int out[64], bool isOn) {
  if (isOn)
    for (int i = 0; i < 64; ++i)
      out[i] = in[i] + in[i + 1] + in[i + 2];
}

// RUN: %{plan} masked 2>&1 | FileCheck %s --check-prefix=SHORT
// RUN: %{plan} ended 2>&1 | FileCheck %s --check-prefix=SHORT
// SHORT: no reuse buffer for 'in', because some calls may stop short of its end
void masked(const int *in, const bool mask[64], int out[64]) {
  for (int i = 0; i < 64; ++i)
    if (mask[i])
      out[i] = in[i] + in[i + 1] + in[i + 2];
}

void ended(const int *in, const bool mask[64], int out[64]) {
  for (int i = 0; i < 64 && mask[i]; ++i)
    out[i] = in[i] + in[i + 1] + in[i + 2];
}

// How far the fetch goes follows the flag.
// RUN: %{plan} wider 2>&1 | FileCheck %s --check-prefix=FETCHED
void wider(const int *in, int out[64], bool isWide) {
  for (int i = 0; i < 64; ++i)
    out[i] = in[i] + in[i + 1] + (isWide ? in[i + 9] : 0);
}

// The most rows and the longest rows do not come together.
// RUN: %{plan} quotients
void quotients(const int in[20], int out[20], int w) {
#pragma HLS interface m_axi port=in
  assert(w >= 2 && w <= 4);
  for (int i = 0; i < 19; ++i)
    out[i] = in[i / w * w + i % w] + (i / w > 1 ? in[(i / w - 2) * w + i % w] : 0);
}

// A size that followed all of `rows` would overflow.
// RUN: %weir verify %s --top lowBits -o %t --stages source,hls --set rows=0x8000000000000003
void lowBits(const unsigned char in[800], int out[800], unsigned long rows) {
#pragma HLS interface m_axi port=in
#pragma weir reuse variable=in
  for (int turn = 0; turn < 2; ++turn)
    for (unsigned y = 0; y < rows % 8; ++y)
      for (int x = 0; x < 90; ++x)
        out[y * 95 + x] = in[y * 95 + x] + turn;
}

// Vitis lets one task read a bundle, so the weights are read before the fetch starts.
// RUN: %weir compile %s --top weighted --check-passes -o %t && not grep channel= %t/hls/weighted.cpp
// RUN: FileCheck %s --check-prefix=TURNS < %t/hls/weighted.cpp
// TURNS: = weights[
// TURNS: impl::tasks(
void weighted(const short *weights, const short *in, int out[64]) {
  short k[3];
  for (int i = 0; i < 3; ++i)
    k[i] = weights[i];
  for (int i = 0; i < 64; ++i)
    out[i] = k[0] * in[i] + k[1] * in[i + 1] + k[2] * in[i + 2];
}

// The same where the weights have a fetch of their own.
// RUN: %weir verify %s --top preloaded -o %t --stall 20 2>&1 | FileCheck %s --check-prefix=PRELOADED
// RUN: not grep channel= %t/hls/preloaded.cpp
// PRELOADED: rtl passed
void preloaded(const short *k, const short *in, int *out, int n) {
  assert(n <= 40);
  for (int i = 0; i < n; ++i)
    out[i] = (in[i] ^ k[4]) + (in[i + 1] ^ k[3]) + (in[i + 2] ^ k[2]) + k[1] - k[0];
}

// RUN: %weir compile %s --top rows -o %t --check-passes 2>&1 | FileCheck %s --check-prefix=ROWS
// RUN: not grep channel= %t/hls/rows.cpp
// ROWS: in_window
void rows(const long *k, const long *in, long *out, int h, int w, int pitch) {
  for (int y = 0; y < h; ++y)
    for (int x = 0; x + 3 < w; ++x)
      out[y * pitch + x] = (in[y * pitch + x] ^ k[1]) + (in[y * pitch + x + 4] ^ k[0]) + k[2];
}

// Two fetches that must run side by side get a channel each.
// RUN: %weir compile %s --top paired -o %t && FileCheck %s --check-prefix=PAIRED < %t/hls/paired.cpp
// RUN: %weir compile %t/hls/paired.cpp --top paired --no-infer --strict -o %t/again
// PAIRED: port=a {{.*}} channel=0
// PAIRED: port=b {{.*}} channel=1
void paired(const int *a, const int *b, int out[64]) {
  for (int i = 0; i < 64; ++i)
    out[i] = a[i] + a[i + 1] + b[i] + b[i + 1];
}
