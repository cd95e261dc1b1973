// Which functions are shared, and what the audit says of those that are not.
// DEFINE: %{compile} = %weir compile %s -o %t --check-passes --top

static void smooth(int x[256], int shift) {
  int squares[256];
  for (int i = 0; i < 256; ++i)
    squares[(i * 7 + shift) & 255] = short(x[i]) * short(x[i]);
  for (int i = 0; i < 256; ++i)
    x[i] = squares[(i * 5) & 255];
}

// Without a pragma, a large function is shared where that costs no time.
// RUN: %{compile} unasked | FileCheck %s --check-prefix=UNASKED
// RUN: grep -c '^module' %t/rtl/unasked.sv | grep -x 2
// RUN: %{compile} unasked --no-infer && grep -c '^module' %t/rtl/unasked.sv | grep -x 1
// UNASKED: 1 DSP, 1 BRAM
void unasked(int x[256], int shift) {
  smooth(x, shift);
  smooth(x, 3);
  smooth(x, shift * 2);
}

static void ramp(int x[64], int first) {
#pragma HLS inline off
  for (int i = 0; i < 64; ++i)
    x[i] = first + i;
}

// A function with one call stays one too, unless it would split a pipeline.
// RUN: %{compile} single | grep -q 'Pragmas: 1 honoured, 0 relaxed'
// RUN: grep -q '^module single_ramp' %t/rtl/single.sv && grep -q 'impl::ramp(' %t/hls/single.cpp
void single(int x[64], int first) { ramp(x, first); }

static void row(int x[4], int first) {
#pragma HLS inline off
  for (int i = 0; i < 4; ++i) {
#pragma HLS pipeline II = 1
    x[i] = first + i;
  }
}

// RUN: %{compile} rows | grep -q 'Pragmas: 1 honoured, 1 relaxed'
void rows(int x[64][4]) {
  for (int r = 0; r < 64; ++r)
    row(x[r], r);
}

static int square(short x) {
#pragma HLS inline off
  return x * x;
}

// A pipeline needs a copy for each call.
// RUN: %{compile} pipelined 2>&1 | FileCheck %s --check-prefix=PIPELINED
// PIPELINED: Pragmas: 1 honoured, 2 relaxed, 0 ignored
void pipelined(const short x[64], const short y[64], int z[64]) {
#pragma HLS allocation function instances = square limit = 1
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II = 1
    z[i] = square(x[i]) + square(y[i]);
  }
}

static void spread(const int in[64], int out[64]) {
#pragma HLS inline off
  for (int i = 1; i < 64; ++i)
    out[i] = (in[i & 62] ^ in[i] ^ in[(i * 5) & 63]) + 1;
}

// In place, the loop has another II.
// RUN: %{compile} unlike 2>&1 | FileCheck %s --check-prefix=UNLIKE
// UNLIKE: remark: this call of 'spread' has hardware of its own{{.*}} [call-not-shared]
// UNLIKE: Pragmas: 1 honoured, 1 relaxed, 0 ignored
void unlike(int a[64], int b[64]) {
#pragma HLS allocation function instances = spread limit = 1
  spread(a, b);
  spread(b, b);
}

// Each level is built once, though no pragma asks for it.
// RUN: %{compile} tree
// RUN: grep -c '^module tree_branch' %t/rtl/tree.sv | grep -x '[4-9]'
// RUN: grep -c '^static .* branch' %t/hls/tree.cpp | grep -x '[4-9]'
template <int Depth> static unsigned branch(unsigned x) {
  return ((branch<Depth - 1>(branch<Depth - 1>(x) + Depth) ^ (x >> 3)) + (x << 2)) ^ (x >> 9);
}
template <> unsigned branch<0>(unsigned x) {
  return (((x ^ (x >> 7)) + (x << 3)) ^ (x >> 11)) + (x << 13) + (x >> 1);
}
unsigned tree(unsigned x) { return branch<9>(x); }
