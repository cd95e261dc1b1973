// Loads at one address of banks that data choose share a read of each bank, whatever their lanes.

// REQUIRES: verilator
// RUN: %weir verify %s --top filter -o %t --strict --check-passes

#include <hls_stream.h>

void filter(hls::stream<short> &in, hls::stream<int> &out, unsigned char border) {
  static short lines[3][16];
#pragma HLS array_partition variable = lines complete dim = 1
#pragma HLS bind_storage variable = lines type = ram_s2p
  int order[3] = {0, 1, 2};
#pragma HLS array_partition variable = order complete
  for (int y = 0; y < 5; ++y) {
    for (int x = 0; x < 16; ++x) {
#pragma HLS pipeline II = 1
#pragma HLS loop_flatten off
      lines[order[2]][x] = in.read();
      int sum = 0;
      for (int row = 0; row < 3; ++row) {
#pragma HLS unroll
        if (row > border % 4)
          sum += lines[order[y % 2]][x];
        else
          sum += lines[order[row]][x] * (row + 1);
      }
      out.write(sum);
    }
    const int oldest = order[0];
    order[0] = order[1];
    order[1] = order[2];
    order[2] = oldest;
  }
}
