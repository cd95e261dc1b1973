// Past the first 16, the FIFOs of one array are tuned together. Each must still get the one word
// that is enough for tasks at II=4.
// RUN: %weir compile %s --top kernel -o %t --check-passes
// RUN: tr -d ' \n' < %t/report.json | grep -o '"role":"fifo","elements":[0-9]*' | uniq -c | FileCheck %s
// CHECK: 25 "role":"fifo","elements":1{{$}}

#include <hls_stream.h>

static void step(hls::stream<int> &in, hls::stream<int> &out) {
  for (int i = 0; i < 100; ++i) {
#pragma HLS pipeline II=4
    out.write(in.read() + i);
  }
}

void kernel(hls::stream<int> &in, hls::stream<int> &out) {
#pragma HLS dataflow
  hls::stream<int> links[25];
  step(in, links[0]);
  for (int i = 0; i < 24; ++i) {
#pragma HLS unroll
    step(links[i], links[i + 1]);
  }
  step(links[24], out);
}
