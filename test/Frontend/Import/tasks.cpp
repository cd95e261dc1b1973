// Beside ordinary tasks, an `hls::task` starts once and keeps its state, and each call still ends.
// RUN: %weir verify %s --top scan --tb %s -o %t --stall 20 | FileCheck %s
// RUN: FileCheck %s --check-prefix=PINS < %t/rtl/scan.sv
// CHECK: 10 20 30
// PINS: ap_done
#include <hls_np_channel.h>

static void accumulate(hls::stream<int> &in, hls::stream<int> &out) {
  int sum = 0;
  while (true)
    out.write(sum += in.read());
}

static void feed(const int in[4], hls::stream<int> &out) {
  for (int i = 0; i < 4; ++i)
    out.write(in[i]);
}

static void drain(hls::stream<int> &in, int out[4]) {
  for (int i = 0; i < 4; ++i)
    out[i] = in.read();
}

void scan(const int in[4], int out[4]) {
  hls_thread_local hls::merge::round_robin<int, 1> merged;
  hls_thread_local hls::stream<int> sums;
#pragma HLS dataflow
  feed(in, merged.in[0]);
  hls_thread_local hls::task task(accumulate, merged.out, sums);
  drain(sums, out);
}

int main() {
  const int in[4] = {1, 2, 3, 4};
  for (int call = 0; call < 3; ++call) {
    int out[4];
    scan(in, out);
    printf("%d ", out[3]);
  }
}
