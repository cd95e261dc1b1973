// What cannot be a stream, or cannot have the buffer that it asks for, is refused where it stands.
// DEFINE: %{compile} = %weir compile %s -o %t --top
// RUN: rm -rf %t
// RUN: %exits 1 %{compile} twice --no-infer | FileCheck %s --check-prefix=TWICE
// RUN: %exits 1 %{compile} swapped --no-infer | FileCheck %s --check-prefix=SWAPPED
// RUN: %{compile} counted --no-infer --check-passes -DSTEP=1
// RUN: %exits 1 %{compile} counted --no-infer -DSTEP=2 | FileCheck %s --check-prefix=COUNTED
// RUN: %exits 1 %{compile} wrapped --no-infer | FileCheck %s --check-prefix=WRAPPED
// RUN: %exits 1 %{compile} late --no-infer | FileCheck %s --check-prefix=LATE
// RUN: %{compile} filtered --no-infer --check-passes -DSTEP=1
// RUN: %exits 1 %{compile} filtered --no-infer -DSTEP=2 | FileCheck %s --check-prefix=FILTERED
// RUN: %exits 1 %{compile} updated | FileCheck %s --check-prefix=UPDATED
// RUN: %exits 1 %{compile} required | FileCheck %s --check-prefix=REQUIRED
// RUN: %{compile} required --no-infer 2>&1 | FileCheck %s --check-prefix=UNBUILT
// RUN: %{compile} required -Wno-error=reuse-required 2>&1 | FileCheck %s --check-prefix=UNBUILT
// RUN: %exits 1 %{compile} enormous | FileCheck %s --check-prefix=ENORMOUS
// RUN: %exits 1 %{compile} overflowing | FileCheck %s --check-prefix=OVERFLOW
// RUN: %exits 1 %{compile} packets -DENDS=1 | FileCheck %s --check-prefix=PACKETS
// RUN: %{compile} packets -DENDS=0 --check-passes
// RUN: %exits 1 %{compile} warped | FileCheck %s --check-prefix=WARPED
// RUN: %{compile} warped -DSTATED --check-passes
// RUN: %exits 1 %{compile} sheared | FileCheck %s --check-prefix=SHEARED

#include "Inputs/streams.h"

#include <ap_axi_sdata.h>

#ifndef STEP
#define STEP 1
#endif

void twice(const int in[9], int out[8]) {
  STREAMS;
  for (int i = 0; i < 8; ++i)
    // TWICE: :[[@LINE+1]]:{{.*}} error: 'in' cannot be a stream as written{{.*}} [stream-out-of-order]
    out[i] = in[i] + in[i + 1];
}

void swapped(const int in[16], int out[8]) {
  STREAMS;
  for (int i = 0; i < 8; ++i)
    // SWAPPED: :[[@LINE+1]]:{{.*}} [stream-out-of-order]
    out[i] = in[2 * i + 1] - in[2 * i];
}

void counted(const int in[4][6], int out[24]) {
  STREAMS;
  int y = 0;
  int x = 0;
  for (int i = 0; i < 24; ++i) {
    // COUNTED: :[[@LINE+1]]:{{.*}} not of the next element{{.*}} [stream-out-of-order]
    out[i] = in[y % 4][x];
    x += STEP;
    if (x == 6) {
      x = 0;
      ++y;
    }
  }
}

// The order is proved, not tried: neither a long array nor a late or rare fault gets through.
void wrapped(const int in[70000], int out[70000]) {
  STREAMS;
  int k = 0;
  for (int i = 0; i < 70000; ++i) {
    // WRAPPED: :[[@LINE+1]]:{{.*}} [stream-out-of-order]
    out[i] = in[k];
    k += 3;
    if (k >= 70000)
      k -= 70000;
  }
}

void late(const int in[60000], int out[60000], int mode) {
  STREAMS;
  int k = 0;
  for (int i = 0; i < 60000; ++i) {
    // LATE: :[[@LINE+1]]:{{.*}} [stream-out-of-order]
    out[i] = in[k];
    if (i != 59000 || mode != 77)
      ++k;
  }
}

void filtered(const int in[32], int out[64]) {
  STREAMS;
  int n = 0;
  for (int i = 0; i < 32; ++i) {
    const int word = in[i];
    if (word > 0) {
      out[n] = word;
      n += word == 12345 ? STEP : 1;
    }
    if (word & 1)
      // FILTERED: :[[@LINE+1]]:{{.*}} [stream-out-of-order]
      out[n++] = -word;
  }
}

void updated(const int in[8], int out[8]) {
  STREAMS;
  for (int i = 0; i < 8; ++i)
    // UPDATED: :[[@LINE+1]]:{{.*}} error: 'out' is an output stream{{.*}} [stream-both-ways]
    out[i] += in[i];
}

// UNBUILT: warning: pragma 'reuse' has no effect: {{.*}} [pragma-ignored]
// UNBUILT: 0 honoured, 0 relaxed, 1 ignored
void required(const uint16_t in[600], uint16_t out[600]) {
#pragma weir reuse variable=in
  for (int i = 0; i < 600; ++i)
    // REQUIRED: :[[@LINE+1]]:{{.*}} error: no reuse buffer for 'in', because this subscript depends on data [reuse-required]
    out[i] = in[in[i] % 600];
}

// ENORMOUS: error: reading or writing 'in' in this order takes a buffer {{.*}} [buffer-too-large]
void enormous(const int in[40000][40000], int out[40000][40000]) {
  STREAMS;
  for (int y = 0; y < 40000; ++y)
    for (int x = 0; x < 40000; ++x)
      out[y][x] = in[x][y];
}

// OVERFLOW: error: the address of this element does not fit in 64 bits [subscript-overflow]
void overflowing(const int in[4][64], int out[4], bool far) {
  STREAMS;
  for (int i = 0; i < 4; ++i)
    out[i] = in[i + far * (int64_t{1} << 60)][0];
}

#ifdef ENDS
template <bool Stops> static void total(const ap_axiu<32, 0, 0, 0> in[64], int &result) {
  int sum = 0;
  for (int i = 0; i < 64; ++i) {
    sum += in[i].data;
    if (Stops && in[i].last)
      break;
  }
  result = sum;
}

// PACKETS: error: a second task reads 'in', whose packets may end early [stream-shared]
void packets(const ap_axiu<32, 0, 0, 0> in[64], int &first, int &second) {
#pragma HLS interface axis port = in
#pragma HLS dataflow
  total<true>(in, first);
  total<ENDS>(in, second);
}
#endif

void warped(const int in[8][8], const uint8_t index[8], int out[8][8], int n) {
  STREAMS;
#ifdef STATED
#pragma weir extent variable = in dim = 1 size = n
#pragma weir extent variable = in dim = 2 size = 8
#endif
  for (int y = 0; y < n; ++y)
    for (int x = 0; x < n; ++x)
      // WARPED: :[[@LINE+1]]:{{.*}} error: cannot tell how much of dimension 2 of 'in' a call moves
      out[y][x] = in[y][x] + in[y][index[x]];
}

void sheared(const int in[8][8], int out[8][8], int n) {
  STREAMS;
  for (int y = 0; y < n; ++y)
    for (int x = 0; x < n; ++x)
      // SHEARED: :[[@LINE+1]]:{{.*}} error: {{.*}} [stream-extent]
      out[y][x] = in[y][(x + y) % n];
}
