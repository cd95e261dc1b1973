// A local stream keeps its words for as long as C++ does, and weir warns where it would keep them
// for longer.
// REQUIRES: verilator
// RUN: %weir verify %s --top carried -o %t --set n=4 --stall 20 2>&1 | FileCheck %s --check-prefix=RIGHT
// RUN: %weir verify %s --top paced -o %t --set n=2 --stall 20
// RUN: %weir verify %s --top ringed -o %t --set n=3 --stall 20
// RUN: %weir verify %s --top unread -o %t --set n=6 2>&1 | FileCheck %s --check-prefix=RIGHT
// RUN: %weir compile %s --top marked -o %t 2>&1 | FileCheck %s --check-prefix=QUIET
// RUN: %weir compile %s --top bounded -o %t 2>&1 | FileCheck %s --check-prefix=QUIET
// RUN: %weir verify %s --top abandoned -o %t --set n=5 --stall 20 2>&1 | FileCheck %s --check-prefix=RIGHT
// RUN: grep -q words_drops %t/rtl/abandoned.sv
// RUN: %weir compile %s --top polled -o %t && not grep words_drops %t/rtl/polled.sv
#include <cassert>
#include <hls_stream.h>

using Stream = hls::stream<int>;

// RIGHT-NOT: warning
// RIGHT: rtl passed
void carried(Stream &in, Stream &out, int n) {
  Stream back;
  for (int i = 0; i < n; ++i) {
#pragma HLS dataflow
    Stream sums;
    [&] { sums.write(in.read() + (i == 0 ? 0 : back.read())); }();
    [&] {
      const int sum = sums.read();
      out.write(sum);
      if (i != n - 1)
        back.write(sum);
    }();
  }
}

// The writer marks its last word.
// QUIET-NOT: warning
// QUIET: words {{.*}} proved
void marked(Stream &in, Stream &out) {
#pragma HLS dataflow
  Stream words;
  for (int i = 0; i < 8; ++i)
    words.write((in.read() & ~1) | (i == 7 ? 1 : 0));
  for (int word = 0; (word & 1) == 0;)
    out.write(word = words.read());
}

void searched(Stream &in, Stream &out) {
#pragma HLS dataflow
  Stream words;
  for (int i = 0; i < 8; ++i)
    words.write(in.read());
  for (int i = 0, word = 1; i < 8 && word % 4 != 0; ++i)
    out.write(word = words.read());
}

void primed(Stream &in, Stream &out, int n) {
  Stream line;
  for (int i = 0; i < 4; ++i)
    line.write(0);
  for (int i = 0; i < n; ++i) {
    line.write(in.read());
    out.write(line.read());
  }
}

void halved(Stream &in, Stream &out, int n) {
#pragma HLS dataflow
  Stream words;
  for (int i = 0; i < n; ++i)
    words.write(in.read());
  for (int i = 0; i < n / 2; ++i)
    out.write(words.read());
}

// Data, a preamble and an argument each leave words that the next call must not see.
void abandoned(Stream &in, Stream &out, int n) {
  searched(in, out);
  primed(in, out, n);
  halved(in, out, n);
}

// The reader may look before the word is there, and must then find it in the next call.
void polled(Stream &in, Stream &out) {
#pragma HLS dataflow
  Stream words;
  [&] { words.write(in.read()); }();
  [&] {
    if (!words.empty())
      out.write(words.read());
  }();
}

// Only a static says in which iterations the writer runs ahead.
void paced(Stream &in, Stream &out, int n) {
  Stream words;
  for (int i = 0; i < 2 * n; ++i) {
#pragma HLS dataflow
    int offsets[2];
    for (int j = 0; j < 2; ++j)
      offsets[(i + j) & 1] = j;
    [&] {
      static bool rests = false;
      for (int j = 0; j < 4 && !rests; ++j)
        words.write(in.read());
      rests = !rests;
    }();
    for (int j = 0; j < 2; ++j)
      out.write(words.read() + offsets[1 - j]);
  }
}

void ringed(Stream &in, Stream &out, int n) {
  Stream ring[2];
  for (int i = 0; i < n; ++i) {
#pragma HLS dataflow
    [&] { ring[0].write(in.read() + (i == 0 ? 0 : ring[1].read())); }();
    [&] { (i == n - 1 ? out : ring[1]).write(ring[0].read()); }();
  }
}

// The typical call has 64 words, which the assertion rules out.
void bounded(Stream &in, Stream &out, int n) {
#pragma HLS dataflow
  assert(n < 6);
  Stream words;
  for (int i = 0; i < 3 * n; ++i)
    if (const int word = in.read(); i % 3 == 0)
      words.write(word);
  for (int i = 0; i < n; ++i)
    out.write(words.read());
}

// All the words are written before the one read.
int unread(Stream &in, int n) {
  assert(n <= 6);
  Stream words;
  for (int i = 0; i < n; ++i)
    words.write(in.read());
  return words.read();
}
