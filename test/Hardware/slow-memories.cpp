// `bram` pins, and RAMs with a latency, inside the design and outside it, in pipelines that stall.
// REQUIRES: verilator
// RUN: %weir verify %s --top kernel -o %t --strict --stall 40
// RUN: FileCheck %s --check-prefix=RTL < %t/rtl/kernel.sv
// RUN: FileCheck %s --check-prefix=CPP < %t/hls/kernel.cpp
#include <ap_int.h>
#include <hls_stream.h>

// RTL-DAG: output {{.*}}[31:0] shared_r_Addr_A
// RTL-DAG: output {{.*}}[3:0] shared_r_WEN_A
// RTL-DAG: input {{.*}}[31:0] shared_r_Dout_B
// RTL-DAG: output {{.*}} shared_r_Clk_A
// CPP-DAG: mode=ap_memory port=slow {{.*}}latency=3
// CPP-DAG: mode=bram port=shared {{.*}}latency=2
// CPP-DAG: bind_storage variable=kept type=ram_2p impl=uram latency=3
// CPP-DAG: bind_storage variable={{.*}}squares type=rom_1p latency=2
void kernel(const int slow[64], const short banked[64], ap_int<20> shared[64],
            hls::stream<int> &from, hls::stream<int> &to, int &last) {
#pragma HLS interface ap_memory port = slow latency = 3
#pragma HLS interface ap_memory port = banked latency = 4
#pragma HLS array_partition variable = banked cyclic factor = 2
#pragma HLS interface bram port = shared latency = 2
  static const short squares[8] = {0, 1, 4, 9, 16, 25, 36, 49};
#pragma HLS bind_storage variable = squares type = rom_1p latency = 2
  int kept[64];
#pragma HLS bind_storage variable = kept type = ram_2p impl = uram latency = 3
  for (int i = 0; i < 64; ++i) {
    const unsigned word = from.read();
    kept[i] = slow[word & 63] ^ banked[(word >> 6) & 63];
    to.write(kept[i] ^ squares[word >> 29]);
  }
  // Three reads of one port, of which the last waits for the first.
  for (int i = 0; i < 64; ++i)
    to.write(slow[slow[i] & 63] ^ slow[63 - i] ^ kept[from.read() & 63]);
  for (int i = 0; i < 62; ++i)
    shared[i] = shared[i + 1] ^ shared[kept[i] & 63] ^ shared[i + 2];
  last = slow[shared[3] & 63];
}
