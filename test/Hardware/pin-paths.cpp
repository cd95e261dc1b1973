// No combinational path leads from an input pin of an AXI port to an output pin of one.
// REQUIRES: yosys
// RUN: rm -rf %t
// DEFINE: %{paths} = (cd %t/rtl && yosys -q -p "read_verilog -sv $(tr '\n' ' ' < files.f); hierarchy -top $top; \
// DEFINE:   proc; flatten; opt_clean; select -assert-none i:*_T* i:m_axi* %%u i:s_axi* %%u %%coe* \
// DEFINE:   o:*_T* o:m_axi* %%u o:s_axi* %%u %%i")
// RUN: for top in narrowing widening route fetch tasks calls; do \
// RUN:   %weir compile %s --top $top -o %t --strict && %{paths} || exit; \
// RUN: done
// RUN: for top in narrowing route fetch; do \
// RUN:   %weir verify %s --top $top -o %t --stall 40 --stages source,rtl || exit; \
// RUN: done

#include <hls_stream.h>

// The narrower end gets the skid buffer.
// RUN: %weir compile %s --top narrowing -o %t && FileCheck %s --check-prefix=NARROWING < %t/rtl/narrowing.sv
// NARROWING-NOT: wide_spare
// NARROWING: [7:0] narrow_spare
// NARROWING-NOT: wide_spare
void narrowing(hls::stream<int> &wide, hls::stream<char> &narrow) {
#pragma HLS interface axis port=wide
#pragma HLS interface axis port=narrow
  for (int i = 0; i < 20; ++i)
    narrow.write(wide.read() >> 9);
}

// RUN: %weir compile %s --top widening -o %t && grep '\[7:0\] narrow_spare' %t/rtl/widening.sv
// RUN: not grep register_mode %t/hls/widening.cpp
void widening(hls::stream<char> &narrow, hls::stream<int> &wide) {
#pragma HLS interface axis port=wide
#pragma HLS interface axis port=narrow
  for (int i = 0; i < 20; ++i)
    wide.write(narrow.read() + i);
}

void route(hls::stream<short> &a, hls::stream<short> &b, hls::stream<short> &x,
           hls::stream<short> &y) {
#pragma HLS interface axis port=a,b,x,y
#pragma HLS interface s_axilite port=return
  for (int i = 0; i < 20; ++i) {
    const short first = a.read();
    const short second = first % 2 ? b.read() : 0;
    (second % 2 ? x : y).write(first ^ second);
  }
}

void fetch(const int memory[40], hls::stream<int> &out) {
#pragma HLS interface m_axi port=memory
#pragma HLS interface axis port=out
  for (int i = 0; i < 40; ++i)
    out.write(memory[i]);
}

// A FIFO between tasks has cut the paths already.
// RUN: %weir compile %s --top tasks -o %t && not grep -r _spare %t/rtl
void tasks(hls::stream<int> &in, hls::stream<int> &out) {
#pragma HLS interface axis port=in,out
#pragma HLS dataflow
  hls::stream<int> middle;
  for (int i = 0; i < 20; ++i)
    middle.write(in.read() + 1);
  for (int i = 0; i < 20; ++i)
    out.write(middle.read() ^ i);
}

void calls(hls::stream<int> &in, hls::stream<char> &out) {
#pragma HLS interface axis port=in,out
#pragma HLS pipeline II=1
  out.write(in.read());
}

// RUN: top=wires; %weir compile %s --top $top -o %t && ! %{paths}
// RUN: grep register_mode=off %t/hls/wires.cpp
void wires(hls::stream<int> &in, hls::stream<int> &out) {
#pragma HLS interface axis port=in,out register_mode=off
  for (int i = 0; i < 20; ++i)
    out.write(in.read());
}
