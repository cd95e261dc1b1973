// Regions of every form keep their results, and their tasks overlap.
// RUN: rm -rf %t
// RUN: for top in scalars lateSum branched nested looped forked rows; do \
// RUN:   %weir compile %s --top $top -o %t/$top --check-passes 2>&1 || exit 1; done \
// RUN:   | FileCheck %s --implicit-check-not=warning
// RUN: %weir compile %s --top merged -o %t/merged --check-passes 2>&1 | FileCheck %s --check-prefix=MERGED
// RUN: %exits 1 %weir compile %s --top merged -o %t/x --no-infer | FileCheck %s --check-prefix=STRICT

// Eight rounds of two tasks of 64 cycles last nine rounds on ping-pong memory, and eight on a stream.
// RUN: %weir verify %s --top pingPong -o %t/pong --stall 30 --check-passes
// RUN: grep -E '^  "cycles": 6[0-9][0-9],' %t/pong/report.json
// RUN: grep -E '^  "cycles": 5[12][0-9],' %t/looped/report.json
// RUN: grep -E '^  "cycles": [67][0-9],' %t/nested/report.json

// CHECK: scalars

#include <hls_stream.h>

static void load(const int *in, hls::stream<int> &out) {
  for (int i = 0; i < 64; ++i)
    out.write(in[i]);
}

static void scale(hls::stream<int> &in, hls::stream<int> &out, int factor) {
  for (int i = 0; i < 64; ++i)
    out.write(in.read() ^ factor);
}

static void store(hls::stream<int> &in, int *out) {
  for (int i = 0; i < 64; ++i)
    out[i] = in.read();
}

static void header(const int in[64], int &length, hls::stream<int> &out) {
  const int words = in[0] & 31;
  length = words;
  for (int i = 0; i < words; ++i)
    out.write(in[i + 1]);
}

static void total(hls::stream<int> &in, int length, int &sum) {
  for (int i = 0; i < length; ++i)
    sum = in.read();
}

void scalars(const int in[64], int &sum) {
#pragma HLS dataflow
  hls::stream<int> words;
  int length;
  header(in, length, words);
  total(words, length, sum);
}

// The sum comes after the words, and its reader needs it only then: no FIFO holds them all.
// RUN: %weir compile %s --top lateSum -o %t/lateSum | FileCheck %s --check-prefix=LATE
// LATE: words {{ *}}fifo {{ *}}{{[12]}} {{ *}}32
void lateSum(const int in[64], int out[64]) {
#pragma HLS dataflow
  hls::stream<int> words;
  int sum = 0;
  for (int i = 0; i < 64; ++i) {
    sum += in[i];
    words.write(in[i]);
  }
  [&] {
    const int mean = sum >> 6;
    int held[64];
    store(words, held);
    for (int i = 0; i < 64; ++i)
      out[i] = held[63 - i] - mean;
  }();
}

void branched(const int in[64], int out[64], bool inverts) {
#pragma HLS dataflow
  hls::stream<int> first;
  hls::stream<int> second;
  load(in, first);
  if (inverts)
    scale(first, second, -1);
  else
    scale(first, second, 1);
  store(second, out);
}

static void twice(hls::stream<int> &in, hls::stream<int> &out, int factor) {
#pragma HLS dataflow
  hls::stream<int> between;
  scale(in, between, factor);
  scale(between, out, factor + 1);
}

void nested(const int in[64], int out[64], int factor) {
#pragma HLS dataflow
  hls::stream<int> first;
  hls::stream<int> second;
  load(in, first);
  twice(first, second, factor);
  store(second, out);
}

void looped(const int in[8][64], int out[8][64]) {
  for (int round = 0; round < 8; ++round) {
#pragma HLS dataflow
    hls::stream<int> first;
    hls::stream<int> second;
    load(in[round], first);
    scale(first, second, round);
    store(second, out[round]);
  }
}

static void scatter(const int in[64], int out[64]) {
  for (int i = 0; i < 64; ++i)
    out[(i * 5) & 63] = in[i];
}

static void gather(const int in[64], int out[64]) {
  for (int i = 0; i < 64; ++i)
    out[i] = in[(i * 11) & 63];
}

void pingPong(const int in[8][64], int out[8][64]) {
#pragma HLS interface axis port=out
  for (int round = 0; round < 8; ++round) {
#pragma HLS dataflow
    int buffer[64];
    scatter(in[round], buffer);
    gather(buffer, out[round]);
  }
}

void forked(const int in[64], int left[64], int right[64]) {
#pragma HLS dataflow
  int buffer[64];
  scatter(in, buffer);
  gather(buffer, left);
  gather(buffer, right);
}

void rows(const int in[64], int out[64]) {
#pragma HLS dataflow
  int buffers[2][64];
  scatter(in, buffers[0]);
  scatter(buffers[0], buffers[1]);
  gather(buffers[1], out);
}

// MERGED: warning: 'out' is written here and written by an earlier task, so they run one after the other [tasks-merged]
// STRICT: error: 'out' is written here and written by an earlier task{{.*}} [dataflow-not-canonical]
void merged(const int first[64], const int second[64], int out[64]) {
#pragma HLS dataflow
  hls::stream<int> words;
  load(first, words);
  scatter(second, out);
  store(words, out);
}
