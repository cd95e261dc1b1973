// A streamed array stops where data end the loop over it.
// REQUIRES: verilator
// RUN: rm -rf %t
// RUN: %S/Inputs/storage.py %weir %s %t | FileCheck %s
// The RTL's beats are counted against the source's accesses.
// RUN: for top in broken swapped; do %weir verify %s --top $top -o %t/$top --stall 30; done

#include "Inputs/streams.h"
#include <ap_axi_sdata.h>

using Word = ap_axiu<32, 0, 0, 0>;

// CHECK-LABEL: broken:
// CHECK-NEXT: the loop over 'in' may end early
// CHECK-NEXT: the loop over 'out' may end early
// CHECK-NEXT: stores nothing
void broken(const Word in[64], Word out[64]) {
  STREAMS;
  for (int i = 0; i < 64; ++i) {
    out[i].data = in[i].data + 1;
    out[i].last = in[i].last;
    if (in[i].last)
      break;
  }
}

// CHECK-LABEL: walked:
// CHECK-NEXT: the loop over 'in' may end early
// CHECK-NEXT: the loop over 'out' may end early
// CHECK-NEXT: stores nothing
void walked(const Word in[64], Word out[64]) {
  STREAMS;
  Word word;
  do {
    word = *in++;
    if (word.data > 9 || word.last)
      *out++ = word;
  } while (!word.last);
}

// CHECK-LABEL: flagged:
// CHECK-NEXT: the loop over 'in' may end early
// CHECK-NEXT: stores nothing
void flagged(const Word in[64], int out[1]) {
  STREAMS;
  bool done = false;
  int sum = 0;
  for (int i = 0; i < 64; ++i)
    if (!done) {
      const Word word = in[i];
      sum += word.data;
      done = word.last;
    }
  out[0] = sum;
}

// CHECK-LABEL: unrolled:
// CHECK-NEXT: the loop over 'in' may end early
// CHECK-NEXT: stores nothing
void unrolled(const Word in[8], int out[1]) {
  STREAMS;
  int sum = 0;
  for (int i = 0; i < 8; ++i) {
#pragma HLS unroll
    sum += in[i].data;
    if (in[i].last)
      break;
  }
  out[0] = sum;
}

// CHECK-LABEL: nested:
// CHECK-NEXT: the loop over 'in' may end early
// CHECK-NEXT: the loop over 'out' may end early
// CHECK-NEXT: stores nothing
void nested(const Word in[6][10], int out[6][10]) {
  STREAMS;
  for (int y = 0; y < 6; ++y)
    for (int x = 0; x < 10; ++x) {
      out[y][x] = in[y][x].data;
      if (in[y][x].last)
        return;
    }
}

// CHECK-LABEL: header:
// CHECK-NEXT: the loop over 'in' may end early
// CHECK-NEXT: the loop over 'out' may end early
// CHECK-NEXT: stores nothing
void header(const int in[64], int out[63]) {
  STREAMS;
  const int length = in[0] & 31;
  for (int i = 0; i < length; ++i)
    out[i] = in[i + 1];
}

// CHECK-LABEL: paired:
// CHECK-NEXT: the loop over 'in' may end early
// CHECK-NEXT: the loop over 'out' may end early
// CHECK-NEXT: stores nothing
void paired(const Word in[64], int out[32]) {
  STREAMS;
  for (int i = 0; i < 64; i += 2) {
    const Word first = in[i];
    const Word second = in[i + 1];
    out[i / 2] = first.data + second.data;
    if (second.last)
      break;
  }
}

// No sum of products states these bounds.
// CHECK-LABEL: power:
// CHECK-NEXT: the loop over 'in' may end early
// CHECK-NEXT: the loop over 'out' may end early
// CHECK-NEXT: stores nothing
// CHECK-LABEL: uncounted:
// CHECK-NEXT: the loop over 'in' may end early
// CHECK-NEXT: the loop over 'out' may end early
// CHECK-NEXT: stores nothing
void power(const int in[64], int out[64], int order) {
  STREAMS;
  for (int i = 0; i < 1 << (order & 3); ++i)
    out[i] = in[i] + 1;
}

void uncounted(const int in[63], int out[63], uint64_t n) {
  STREAMS;
  for (uint64_t i = 0; i < n; i += 3)
    for (int k = 0; k < 3; ++k)
      out[i + k] = in[i + k] + 1;
}

// Out of order, beats move on demand.
// CHECK-LABEL: swapped:
// CHECK: the loop over 'in' may end early
// CHECK: the loop over 'out' may end early
// CHECK: in_frame: 60 x
// CHECK: out_frame: 60 x
void swapped(const Word in[30][2], int out[30][2]) {
  STREAMS;
  for (int i = 0; i < 30; ++i) {
    const Word second = in[i][1];
    out[i][1] = in[i][0].data;
    out[i][0] = second.data;
    if (second.last)
      break;
  }
}

// Each row has its own end, a table is read again and again, and `||` only spares work.
// CHECK-LABEL: rows:
// CHECK-NOT: may end early
// CHECK-LABEL: table:
// CHECK-NOT: may end early
// CHECK-LABEL: any:
// CHECK-NEXT: stores nothing
void rows(const int in[4][8], int out[4]) {
  STREAMS;
  for (int y = 0; y < 4; ++y) {
    int x = 0;
    while (x < 8 && in[y][x] != 0)
      ++x;
    out[y] = x;
  }
}

void table(const int in[4], int out[1], const int data[64]) {
  STREAMS;
  int sum = 0;
  for (int i = 0; i < 64 && data[i] > 0; ++i)
    sum += in[i & 3];
  out[0] = sum;
}

void any(const int in[64], bool out[1]) {
  STREAMS;
  bool found = false;
  for (int i = 0; i < 64; ++i)
    found = found || in[i] == 7;
  out[0] = found;
}

// Bounds that only pass through an array are not data.
// CHECK-LABEL: configured:
// CHECK-NOT: may end early
// CHECK: in moves rows, cols
void configured(const int in[8][8], int out[8][8], int rows, int cols) {
  STREAMS;
  int sizes[2];
  for (int axis = 0; axis < 2; ++axis) {
#pragma HLS unroll
    sizes[axis] = axis == 0 ? rows : cols;
  }
  for (int y = 0; y < sizes[0]; ++y)
    for (int x = 0; x < sizes[1]; ++x)
      out[y][x] = in[y][x] + 1;
}

// CHECK-LABEL: pointed:
// CHECK-NEXT: the loop over 'in' may end early
// CHECK-NEXT: the loop over 'out' may end early
// CHECK-NEXT: stores nothing
void pointed(const Word *in, Word *out) {
#pragma HLS interface axis port = in depth = 64
#pragma HLS interface axis port = out depth = 64
  Word word;
  do {
    word = *in++;
    *out++ = word;
  } while (!word.last);
}

// No extent says how far `next` gets.
// CHECK-LABEL: chased:
// CHECK: the loop over 'in' may end early
void chased(const int in[16], int out[16], int n) {
  STREAMS;
  for (int i = 0, next = 0; i < n; ++i) {
    next = next + 1 == n ? 0 : next + 1;
    out[i] = in[next] - in[i];
  }
}
