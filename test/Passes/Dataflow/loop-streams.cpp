// A stream that is declared in a loop starts each iteration empty.
// REQUIRES: verilator
// RUN: %weir verify %s --top leftovers -o %t --set n=5 --stall 20 --check-passes 2>&1 | FileCheck %s --check-prefix=RIGHT
// RUN: %weir compile %s --top balanced -o %t 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: %weir compile %s --top unbounded -o %t 2>&1 | FileCheck %s --check-prefix=STATIC
#include <cassert>
#include <hls_stream.h>

using Stream = hls::stream<int>;

void primed(Stream &in, Stream &out, int n) {
  Stream line;
  for (int i = 0; i < 4; ++i)
    line.write(i);
  for (int i = 0; i < n; ++i) {
    line.write(in.read());
    out.write(line.read());
  }
}

void halved(Stream &in, Stream &out, int n) {
#pragma HLS dataflow
  hls::stream<float> words;
  for (int i = 0; i < n; ++i)
    words.write(static_cast<float>(in.read() & 255));
  for (int i = 0; i < n / 2; ++i)
    out.write(static_cast<int>(words.read()));
}

void searched(Stream &in, Stream &out) {
#pragma HLS dataflow
  Stream words[2];
  for (int i = 0; i < 8; ++i)
    words[0].write(in.read());
  for (int i = 0; i < 8; ++i)
    if (const int word = words[0].read(); i < 2 || word % 2 == 0)
      words[1].write(word);
  for (int i = 0, word = 1; i < 2 && word % 4 != 0; ++i)
    out.write(word = words[1].read());
}

void thinned(Stream &in, Stream &out, int n) {
#pragma HLS dataflow
  Stream words;
  for (int i = 0; i < n; ++i)
    words.write(in.read());
  for (int i = 0; i < n; ++i)
    if (i % 3 != 0)
      out.write(words.read());
}

// A preamble, an argument, data and a counter each leave words behind.
// RIGHT-NOT: warning
// RIGHT: rtl passed
void leftovers(Stream &in, Stream &out, int n) {
  assert(n >= 0 && n <= 9);
  for (int i = 0; i < 3; ++i) {
    primed(in, out, n);
    halved(in, out, n);
    searched(in, out);
    thinned(in, out, n);
  }
}

// Rows of columns are as many words as their product.
// PLAIN-NOT: drain
// PLAIN: words {{.*}} proved
void balanced(Stream &in, Stream &out, int frames, int rows, int columns) {
  for (int frame = 0; frame < frames; ++frame) {
#pragma HLS dataflow
    Stream words;
    [&] {
      for (int y = 0; y < rows; ++y)
        for (int x = 0; x < columns / 2; ++x)
          words.write(in.read());
    }();
    for (int i = 0; i < rows * (columns / 2); ++i)
      out.write(words.read());
  }
}

// The proof must give up on a stream that grows with every call.
// STATIC: warning: {{.*}} [fifo-depth-unproved]
int unbounded(Stream &in, int n) {
  static Stream backlog;
  for (int i = 0; i < n; ++i)
    backlog.write(in.read());
  return backlog.read();
}
