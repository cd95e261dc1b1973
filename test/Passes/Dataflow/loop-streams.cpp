// A stream that is declared in a loop starts each iteration empty.
// REQUIRES: verilator
// RUN: %weir verify %s --top leftovers -o %t --set n=5 --stall 20 --check-passes 2>&1 | FileCheck %s --check-prefix=RIGHT
// RUN: %weir verify %s --top edges -o %t --set n=1 --stages source,hls --check-passes 2>&1 | FileCheck %s --check-prefix=EDGES
// RUN: %weir compile %s --top images -o %t 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: %weir compile %s --top sifted -o %t 2>&1 | FileCheck %s --check-prefix=ONE-LIFE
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

void paired(Stream &in, Stream &out, int n) {
#pragma HLS dataflow
  Stream words;
  for (int i = 0; i < n; ++i)
    if (const int word = in.read(); i % 2 == 0)
      words.write(word);
  for (int i = 0; i < n / 2; ++i)
    out.write(words.read());
}

void headed(Stream &in, Stream &out, int n) {
#pragma HLS dataflow
  Stream words;
  [&] {
    words.write(in.read());
    words.write(0);
    for (int i = 0; i < n - 2; ++i)
      words.write(in.read());
  }();
  for (int i = 0; i < n; ++i)
    out.write(words.read());
}

void cropped(Stream &in, Stream &words, Stream &out, int n) {
#pragma HLS dataflow
  for (int i = 0; i < 4; ++i)
    words.write(in.read());
  for (int i = 0; i < 4; ++i)
    if (i < n)
      out.write(words.read());
}

void inner(Stream &in, Stream &out, int size) {
#pragma HLS dataflow
  Stream words;
  for (int i = 0; i < (size - 2) * (size - 2); ++i)
    words.write(in.read());
  for (int y = 0; y < size - 2; ++y)
    for (int x = 0; x < size - 2; ++x)
      out.write(words.read());
}

void dealt(Stream &in, Stream &out, int n) {
  for (int frame = 0; frame < 2; ++frame) {
#pragma HLS unroll
    Stream lanes[2];
    for (int i = 0; i < 4; ++i)
      lanes[i % 2].write(in.read());
    out.write(lanes[n % 2].read());
  }
}

// Words are left by an unrolled loop, by an odd or small `n`, and by a region within a stream's life.
// EDGES: hls passed
void edges(Stream &in, Stream &out, int n) {
  assert(n >= 0 && n <= 24);
  dealt(in, out, n);
  for (int i = 0; i < 3; ++i) {
    paired(in, out, n + 2);
    headed(in, out, n);
    inner(in, out, (n & 1) + i);
    Stream words;
    for (int j = 0; j <= i; ++j)
      cropped(in, words, out, n);
  }
}

// A late start and a border move as many words as the other end.
void images(Stream &in, Stream &out, int frames, int rows, int columns) {
  assert(rows >= 0 && rows <= 12 && columns >= 0 && columns <= 20);
  for (int frame = 0; frame < frames; ++frame) {
#pragma HLS dataflow
    Stream late, framed, words;
    for (int y = 0; y <= rows; ++y)
      for (int x = 0; x <= columns; ++x)
        if (y >= 1 && x >= 1)
          late.write(in.read());
    for (int i = 0; i < rows * columns; ++i)
      framed.write(late.read());
    for (int y = 0; y < rows; ++y)
      for (int x = 0; x < columns; ++x)
        if (y == 0 || x == columns - 1)
          words.write(framed.read() / 3);
        else
          words.write(framed.read());
    for (int y = 0; y < rows; ++y)
      for (int x = 0; x < columns; ++x)
        out.write(words.read());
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

// However many frames there are, a stream needs room for the words of one.
// ONE-LIFE-NOT: warning
// ONE-LIFE: words fifo 4 32 proved
void sifted(Stream &in, Stream &out, int frames) {
  for (int frame = 0; frame < frames; ++frame) {
    Stream words, unused;
    unused.write(frame);
    for (int i = 0; i < 4; ++i)
      words.write(in.read());
    for (int word = 0; word % 2 == 0 && !words.empty();)
      out.write(word = words.read());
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
