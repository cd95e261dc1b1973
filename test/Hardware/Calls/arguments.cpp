// One instance of a function serves calls with different arrays, tables, streams, ports and offsets,
// in loops and under conditions.
// REQUIRES: verilator
// RUN: %weir verify %s --top calls --check-passes --stall 30 -o %t 2>&1 | FileCheck %s --check-prefix=PASSES
// RUN: grep '^module' %t/rtl/calls.sv | sort | FileCheck %s --match-full-lines
// RUN: not grep -E '"(relaxed|ignored)"' %t/report.json

// PASSES-NOT: warning
// PASSES: source, hls, rtl passed

// CHECK: module calls (
// CHECK-NEXT: module calls_accumulate (
// CHECK-NEXT: module calls_blend (
// CHECK-NEXT: module calls_extremes (
// CHECK-NEXT: module calls_fetch (
// CHECK-NEXT: module calls_filter (
// CHECK-NEXT: module calls_forward (
// CHECK-NEXT: module calls_random_word (
// CHECK-NEXT: module calls_reverse (
// CHECK-NEXT: module calls_twice (
// CHECK-NOT: module

#include <ap_int.h>
#include <hls_stream.h>

constexpr int N = 16;

static void fetch(const int *from, int to[N]) {
#pragma HLS inline off
  for (int i = 0; i < N; ++i)
    to[i] = from[i];
}

static void blend(const int a[N], const int b[N], int share, int out[N]) {
#pragma HLS inline off
  for (int i = 0; i < N; ++i)
    out[i] = (short(a[i]) * share + b[i]) >> 4;
}

// The tables would narrow to different widths.
static const int gentle[N] = {1, 2, 3, 4, 5, 6, 7, 8, 7, 6, 5, 4, 3, 2, 1, 0};
static const int steep[N] = {-90, 20, 300, 4, -5, 6, 700, 8, 7, -600, 5, 4, 3, 2, 1, 9};

static int filter(const int taps[N], const int x[N], int count) {
#pragma HLS inline off
  int sum = 0;
  for (int i = 0; i < count; ++i)
    sum += taps[i] * short(x[i]);
  return sum;
}

static void reverse(int x[N]) {
#pragma HLS inline off
  int copy[N];
  for (int i = 0; i < N; ++i)
    copy[i] = x[i];
  for (int i = 0; i < N; ++i)
    x[i] = copy[N - 1 - i] ^ i;
}

static void twice(int x[N], int share) {
#pragma HLS inline off
  int between[N];
  blend(x, x, share, between);
  reverse(between);
  blend(between, between, 3, x);
}

static void extremes(const int x[N], const ap_int<12> &bias, int &low, int &high) {
#pragma HLS inline off
  low = high = bias;
  for (int i = 0; i < N; ++i) {
    low = x[i] < low ? x[i] : low;
    high = x[i] > high ? x[i] : high;
  }
}

static unsigned random_word() {
#pragma HLS inline off
  static unsigned state = 1;
  for (int i = 0; i < 40; ++i)
    state = (state >> 1) ^ (state & 1 ? 0xA3000000 : 0);
  return state;
}

static void accumulate(unsigned totals[4], unsigned step) {
#pragma HLS inline off
  for (int i = 0; i < 40; ++i)
    totals[i & 3] += step + i;
}

static void forward(hls::stream<int> &in, hls::stream<int> &out, int count, unsigned key) {
#pragma HLS inline off
  for (int i = 0; i < count; ++i)
    out.write(in.read() ^ key);
}

unsigned calls(const int memory[4 * N], int y[N], ap_uint<2> mode, hls::stream<int> &left,
               hls::stream<int> &right, hls::stream<int> &out) {
#pragma HLS interface m_axi port = memory
  int a[N], b[N], c[N];
  fetch(memory, a);
  fetch(memory + 3 * N, b);
  unsigned digest = 0;
  for (int round = 0; round <= mode; ++round) {
    fetch(memory + round * N, c);
    if (mode & 1)
      twice(c, round);
    digest += filter(gentle, c, N - round) ^ random_word();
  }
  twice(a, 7);
  reverse(b);
  blend(a, b, mode, y);

  int low, high, unused;
  extremes(a, 5, low, high);
  digest += low - high;
  extremes(b, mode, unused, high);
  digest += high + filter(steep, b, 9);

  // Each pair of calls has a state of its own.
  static unsigned first[4], second[4];
  accumulate(first, digest);
  accumulate(second, random_word());
  forward(left, out, 3, first[mode]);
  forward(right, out, mode, second[1]);
  return digest;
}
