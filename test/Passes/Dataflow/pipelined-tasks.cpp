// Under ap_ctrl_none, each pipelined task function repeats its own calls.
// REQUIRES: verilator
// RUN: %weir verify %s --top core --tb %S/Inputs/pipelined_tasks_tb.cpp -o %t/core \
// RUN:   --check-passes --strict --trace
// RUN: python3 %S/Inputs/beats.py %t/core/trace.vcd rx | FileCheck %s --check-prefix=BEATS
// RUN: FileCheck %s --check-prefix=CPP < %t/core/hls/core.cpp
// RUN: %weir verify %s --top core --tb %S/Inputs/pipelined_tasks_tb.cpp -o %t/core \
// RUN:   --stall 40 --stages source,rtl
// RUN: %weir compile %s --top wrapper -o %t/wrapper --strict | grep "2 honoured, 0 relaxed"
// RUN: %weir compile %s --top promised -o %t/promised --strict | grep "2 honoured, 0 relaxed"
// RUN: %weir compile %s --top looped -o %t/looped --strict | FileCheck %s --check-prefix=LOOPED
// RUN: %exits 4 %weir compile %s --top started -o %t/started --strict | FileCheck %s --check-prefix=STARTED
// RUN: %weir compile %s --top handshake -o %t/handshake 2>&1 | FileCheck %s --check-prefix=HANDSHAKE
// RUN: %weir compile %s --top lone -o %t && grep "pipeline II=2" %t/hls/lone.cpp
#include <hls_stream.h>

// BEATS: 240 beats, at most 1 cycles apart

// A packet is a header that holds its length, and then that many words.
// CPP:      void parse(
// CPP-NEXT: #pragma HLS inline off
// CPP-NEXT: #pragma HLS pipeline II=1
static void parse(hls::stream<unsigned> &in, hls::stream<unsigned> &body) {
#pragma HLS pipeline II = 1
  static enum { Header, Payload } state = Header;
  static unsigned char left;
  switch (state) {
  case Header:
    if (!in.empty()) {
      left = in.read();
      state = Payload;
    }
    break;
  case Payload:
    if (!in.empty()) {
      body.write(in.read());
      if (--left == 0)
        state = Header;
    }
  }
}

// The read of a counter must see the store of the call before.
static void count(hls::stream<unsigned> &in, hls::stream<unsigned> &out, unsigned mask) {
#pragma HLS pipeline II = 1
  static unsigned short counts[256];
  unsigned word;
  if (!out.full() && in.read_nb(word))
    out.write((word ^ mask) << 16 | ++counts[word & 255]);
}

// The test for room comes several stages before the write.
static void cube(hls::stream<unsigned> &in, hls::stream<unsigned> &out) {
#pragma HLS pipeline II = 1
  if (!in.empty() && !out.full()) {
    const unsigned word = in.read();
    out.write(word * word * word);
  }
}

// CPP: #pragma HLS dataflow disable_start_propagation
void core(hls::stream<unsigned> &rx, hls::stream<unsigned> &tx, unsigned mask) {
#pragma HLS dataflow disable_start_propagation
#pragma HLS interface ap_ctrl_none port = return
#pragma HLS interface axis port = rx
#pragma HLS interface axis port = tx
  static hls::stream<unsigned> body, counted;
  parse(rx, body);
  count(body, counted, mask + 1);
  cube(counted, tx);
}

void wrapper(hls::stream<unsigned> &rx, hls::stream<unsigned> &tx) {
#pragma HLS interface ap_ctrl_none port = return
  cube(rx, tx);
}

// The promise holds between calls too.
void promised(hls::stream<unsigned> &rx, hls::stream<unsigned> &tx) {
#pragma HLS pipeline II = 1
  static unsigned words[1024];
#pragma HLS dependence variable = words inter false
  const unsigned at = rx.read();
  tx.write(words[at & 1023] = words[at >> 22] * at);
}

static void slowly(hls::stream<unsigned> &in, hls::stream<unsigned> &out) {
#pragma HLS pipeline II = 3
  out.write(in.read() + 1);
}

// LOOPED: each_slowly {{.*}} 100 3
void looped(hls::stream<unsigned> &rx, hls::stream<unsigned> &tx) {
each:
  for (int i = 0; i < 100; ++i) {
#pragma HLS dataflow
    hls::stream<unsigned> between;
    slowly(rx, between);
    slowly(between, tx);
  }
}

// STARTED: calls of 'parse' do not overlap, as the kernel starts a call only when {{.*}} [ii-missed]
void started(hls::stream<unsigned> &rx, hls::stream<unsigned> &tx) {
#pragma HLS dataflow
  static hls::stream<unsigned> body;
  parse(rx, body);
  cube(body, tx);
}

// HANDSHAKE: calls of 'count' do not overlap, as port 'mask' needs each call to end first
void handshake(hls::stream<unsigned> &rx, hls::stream<unsigned> &tx, unsigned mask) {
#pragma HLS dataflow
#pragma HLS interface ap_ctrl_none port = return
#pragma HLS interface ap_hs port = mask
  static hls::stream<unsigned> counted;
  count(rx, counted, mask);
  cube(counted, tx);
}

static void squared(hls::stream<int> &in, hls::stream<int> &out) {
#pragma HLS pipeline II=2
  if (int word = 0; in.read_nb(word))
    out.write(word * word);
}

// A region of one task is no region, but its task's II still reaches the C++.
void lone(hls::stream<int> &in, hls::stream<int> &out) {
#pragma HLS interface ap_ctrl_none port=return
#pragma HLS dataflow
  squared(in, out);
}
