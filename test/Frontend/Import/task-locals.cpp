// Each task of an unrolled loop has its own copy of what is declared in the loop or its callees.
// RUN: %weir compile %s --top kernel --check-passes -o %t --print-after=dataflow 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning
// RUN: %weir verify %s --top kernel -o %t --stages source,hls
// CHECK-COUNT-6: task @reverse
#include <algorithm>
#include <hls_stream.h>

static void reverse(hls::stream<int> &from, hls::stream<int> &to, int key) {
  int held[40];
  for (int &word : held)
    word = from.read();
  for (int i = 0; i < 40; ++i)
    to.write(held[39 - i] ^ (key + i));
}

static void twice(hls::stream<int> &from, hls::stream<int> &to, int key) {
#pragma HLS dataflow
  hls::stream<int> middle;
  reverse(from, middle, key);
  reverse(middle, to, 1);
}

static void chain(hls::stream<int> &in, hls::stream<int> &out) {
#pragma HLS dataflow
  hls::stream<int> links[1];
  for (int k = 0; k < 2; ++k) {
#pragma HLS unroll
    hls::stream<int> inner;
    twice(k == 0 ? in : links[0], inner, k);
    reverse(inner, k == 0 ? links[0] : out, 7);
  }
}

void kernel(hls::stream<int> &in, hls::stream<int> &out) { chain(in, out); }

// What the head of the loop declares is one object for all of them.
// RUN: %weir verify %s --top shared -o %t --stages source,hls
void shared(hls::stream<int> &in, hls::stream<int> &out) {
#pragma HLS dataflow
  for (int k = 0, held[8]; k < 2; ++k) {
#pragma HLS unroll
    if (k == 0)
      [&] { std::generate_n(held, 8, [&] { return in.read(); }); }();
    else
      [&] { std::for_each(held, held + 8, [&](int word) { out.write(word); }); }();
  }
}
