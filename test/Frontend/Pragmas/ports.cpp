// Each member of an array of streams is a port, and so is each element of an array that is split
// completely, under any protocol of a scalar.
// RUN: %weir verify %s --top route -o %t --stall 30
// RUN: FileCheck %s < %t/rtl/route.sv
// RUN: %weir compile %t/hls/route.cpp --top route -o %t.again
// RUN: FileCheck %s < %t.again/rtl/route.sv
// RUN: %weir verify %s --top overlaid -o %t.raw --stages source,hls
// RUN: %weir verify %s --top chosen -o %t.chosen --stages source,hls
#include <ap_int.h>
#include <hls_stream.h>

// CHECK-DAG: input {{.*}} lanes_1_0_TDATA
// CHECK-DAG: output {{.*}} sums_0_din
// CHECK-DAG: output {{.*}} sums_1_din
// CHECK-DAG: input {{.*}} gains_2_ap_vld
// CHECK-DAG: output {{.*}} totals_1_ap_vld
int route(hls::stream<ap_int<9>> lanes[2][2], int offset, hls::stream<int> (&sums)[2],
          const short gains[3], int totals[2]) {
#pragma HLS interface axis port=lanes
#pragma HLS interface ap_vld port=gains,totals
#pragma HLS array_partition variable=gains complete
#pragma HLS array_partition variable=totals complete
  int last = 0;
  for (int i = 0; i < 6; ++i) {
    last = (lanes[i % 2][0].read() * gains[i % 3]) + lanes[i % 2][1].read() + (offset & 255);
    sums[last & 1].write(last);
    totals[i % 2] = last;
  }
  return last;
}

union Either {
  float real;
  unsigned bits;
};

struct Fields {
  unsigned low : 5;
  int high : 27;
};

// Types whose members overlap or share bytes move as their bytes.
Either overlaid(Either either, Fields fields[2], unsigned __int128 &wide) {
  fields[1].high = fields[0].low - 9;
  wide = (wide >> 70) + either.bits;
  either.bits &= fields[0].low;
  return either;
}

// Only a choice between pointers shows that this is an array.
int chosen(const int *words, bool isFirst) {
#pragma HLS interface ap_memory port=words depth=2
  const int *second = words + 1;
  const int *word = isFirst ? words : second;
  return *word;
}
