// Each task and FIFO is an instance. Those that differ only in names and constants share a module.
// REQUIRES: verilator
// RUN: %weir verify %s --top chain --stall 30 --trace -o %t
// RUN: FileCheck %s < %t/rtl/chain.sv
// RUN: grep -c '^module' %t/rtl/chain.sv | FileCheck %s --check-prefix=COUNT
// RUN: cd %t/rtl && verilator --lint-only -Wall -f files.f
// RUN: cat $(find %t -name '*.vcd') | grep 'scope module' | FileCheck %s --check-prefix=WAVES

// CHECK: module chain (
// CHECK-DAG: chain_mask #(.setting(32'd17)) mask (
// CHECK-DAG: chain_mask #(.setting(32'd34)) mask_1 (
// CHECK-DAG: chain_mask #(.setting(32'd51)) mask_2 (
// Tables with different words keep their tasks apart.
// CHECK-DAG: chain_look_up look_up (
// CHECK-DAG: chain_look_up_1 look_up_1 (
// CHECK-DAG: chain_fifo_w32_d2 link_0_fifo (
// CHECK-DAG: chain_fifo_w32_d2 link_3_fifo (
// CHECK: endmodule

// COUNT: {{^[5-7]$}}

// WAVES-DAG: module mask_2
// WAVES-DAG: module link_0_fifo

#include <hls_stream.h>

static void mask(hls::stream<int> &in, hls::stream<int> &out, int key) {
  for (int i = 0; i < 8; ++i)
    out.write(in.read() ^ key);
}

template <int Seed> static void look_up(hls::stream<int> &in, hls::stream<int> &out) {
  static const int table[8] = {Seed, 900, 31, 7, Seed * 5, 77, 1234, 5};
  for (int i = 0; i < 8; ++i) {
    const int word = in.read();
    out.write(word + table[word & 7]);
  }
}

void chain(hls::stream<int> &in, hls::stream<int> &out) {
#pragma HLS dataflow
  hls::stream<int> link[4];
  look_up<3>(in, link[0]);
  for (int i = 0; i < 3; ++i) {
#pragma HLS unroll
    mask(link[i], link[i + 1], 17 * (i + 1));
  }
  look_up<4>(link[3], out);
}
