// --fit chooses the lanes of a kernel of layers. The reference runs with one lane in each.
// RUN: %weir verify %s --top net --fit cycles=30 --set frames=4 --stall 20 -o %t.fast
// RUN: FileCheck %s --check-prefix=FAST < %t.fast/report.json
// RUN: %weir compile %s --top net --directives %t.fast/fit.tcl -o %t.again
// RUN: diff -r %t.fast/rtl %t.again/rtl
// RUN: %weir compile %s --top net --fit cycles=30,dsp=0 -o %t | FileCheck %s --check-prefix=LUTS
// RUN: %weir compile %s --top net --fit dsp=6 -o %t | FileCheck %s --check-prefix=FEW
// RUN: %exits 4 %weir compile %s --top net --fit cycles=2 -o %t | FileCheck %s --check-prefix=PORT

// FAST: "interval": {{2[0-9]|30}},
// LUTS: {{ (2[0-9]|30)}} cycles a frame, and {{[0-9]+}} for the first
// LUTS-NEXT: FF, 0 DSP
// FEW: {{ [0-9][0-9]?}} cycles a frame, and
// FEW-NEXT: FF, {{[1-6]}} DSP
// PORT: no design meets cycles=2, and the nearest has cycles=6: a port moves one beat a cycle

#include <weir/components/network.h>

template <int Rows, int Columns, int Bits> struct Pattern {
  ap_int<Bits> at[Rows][Columns] = {};

  constexpr Pattern() {
    for (int row = 0; row < Rows; ++row)
      for (int column = 0; column < Columns; ++column)
        at[row][column] =
            (row * 37 + column * column * 11) % ((1 << Bits) - 1) - ((1 << Bits) / 2 - 1);
  }
};

constexpr Pattern<12, 22, 3> first;
constexpr Pattern<7, 12, 5> second;
const ap_int<8> factors[] = {37}, biases[] = {-100};

void net(hls::stream<ap_axiu<32, 0, 0, 0>> &in, hls::stream<ap_axiu<32, 0, 0, 0>> &out,
         unsigned frames) {
#pragma HLS interface axis port=in
#pragma HLS interface axis port=out
#pragma HLS dataflow
  using namespace weir;
  auto x = receive<ap_int<8>, 8, 1, 1, 22>(in, frames);
  auto hidden = dense<ap_int<15>, ap_uint<4>>(x, symmetric(first.at),
                                              requantized<11, 0, 15, Ties::Even>(factors, biases));
  auto scores = dense<ap_int<13>>(hidden, second.at);
  send<16>(scores, out);
}
