// FIFOs are sized for the paths that other values of an argument take, too.
// REQUIRES: verilator
// RUN: %weir verify %s --top chosen -o %t --set mode=5 --stall 30 2>&1 | FileCheck %s
// RUN: %weir verify %s --top counted -o %t --set mode=3 2>&1 | FileCheck %s
// RUN: %weir verify %s --top flagged -o %t --set isPlain=0 2>&1 | FileCheck %s
// RUN: %weir verify %s --top hidden -o %t --set mode=300 2>&1 | FileCheck %s
// RUN: %weir verify %s --top nested -o %t --set mode=2 --set frames=1 2>&1 | FileCheck %s
// CHECK-NOT: warning
// CHECK: rtl passed
#include <hls_stream.h>

using Stream = hls::stream<int>;

/// The reader wants the sum first, unless it `isPlain`, so `copy` must hold a row.
static void subtractSum(Stream &in, Stream &out, bool isPlain) {
#pragma HLS dataflow
  Stream copy;
  Stream sums;
  [&] {
    int sum = 0;
    for (int i = 0; i < 20; ++i) {
      const int word = in.read();
      sum ^= word;
      copy.write(word);
      if (i == (isPlain ? 0 : 19))
        sums.write(sum);
    }
  }();
  [&] {
    const int sum = sums.read();
    for (int i = 0; i < 20; ++i)
      out.write(copy.read() ^ sum);
  }();
}

void chosen(Stream &in, Stream &out, int mode) {
  if (mode == 5)
    subtractSum(in, out, false);
}

void counted(Stream &in, Stream &out, unsigned mode) {
  for (unsigned frame = 0; frame < mode % 4; ++frame)
    subtractSum(in, out, false);
}

void flagged(Stream &in, Stream &out, bool isPlain) { subtractSum(in, out, isPlain); }

void hidden(Stream &in, Stream &out, int mode) {
  if (mode / 100 == 3)
    subtractSum(in, out, false);
}

void nested(Stream &in, Stream &out, unsigned mode, unsigned frames) {
  for (unsigned pass = 0; pass < mode % 4; ++pass)
    for (unsigned frame = 0; frame < frames % 8; ++frame)
      subtractSum(in, out, false);
}

// A given depth is checked too, also where data decide another rate between the two tasks.
// RUN: %weir compile %s --top given -o %t 2>&1 | grep "'copy' could deadlock.*fifo-depth-raised"
void given(Stream &in, Stream &out, unsigned mode) {
  for (unsigned frame = 0; frame < mode % 4; ++frame) {
#pragma HLS dataflow
    Stream copy;
#pragma HLS stream variable=copy depth=4
    Stream odd;
    for (int i = 0; i < 20; ++i) {
      const int word = in.read();
      copy.write(word);
      if (i == 19 || word < 0)
        odd.write(word);
    }
    [&] {
      const int last = odd.read();
      for (int i = 0; i < 20; ++i) {
        const int word = copy.read();
        out.write(i < 19 && word < 0 ? odd.read() : word ^ last);
      }
    }();
  }
}
