// Each family and speed grade has its own delays, and the margin comes off the period.
// RUN: rm -rf %t
// RUN: %weir compile %s --top sum -o %t/up && FileCheck %s --check-prefix UP < %t/up/report.json
// RUN: %weir compile %s --top sum -o %t/slow --part xczu3eg-sbva484-1-e
// RUN: FileCheck %s --check-prefix SLOW < %t/slow/report.json
// RUN: %weir compile %s --top sum -o %t/7 --device xc7
// RUN: FileCheck %s --check-prefix SERIES7 < %t/7/report.json
// UP: "path_ps": 1576,
// UP-NEXT: "cycles": [[CYCLES:[0-9]+]],
// UP-NEXT: "interval": [[CYCLES]],
// SLOW: "path_ps": 1828,
// SERIES7: "path_ps": 3810,

// A DSP48E1 without registers takes a whole cycle of 5 ns.
// RUN: %weir compile %s --top product -o %t/dsp --device xc7 --strict
// RUN: FileCheck %s --check-prefix DSP < %t/dsp/report.json
// DSP: "path_ps": {{[1-4][0-9][0-9][0-9]}},
// DSP: "depth": {{[34]}},

// RUN: %weir compile %s --top merge -o %t/merge --strict
// RUN: %weir compile %s --top merge -o %t/margin --clock-uncertainty 40%
// RUN: cat %t/margin/report.json %t/margin/hls/run_hls.tcl | FileCheck %s --check-prefix MARGIN
// MARGIN: "clock_ps": 5000,
// MARGIN-NEXT: "clock_uncertainty_ps": 2000,
// MARGIN-NEXT: "path_ps": {{[12][0-9][0-9][0-9]}},
// MARGIN: "ii": 2,
// MARGIN: set_clock_uncertainty 2{{$}}

// RUN: not %weir compile %s --top sum -o %t/bad --clock-uncertainty 5ns 2>&1 \
// RUN:   | FileCheck %s --check-prefix BAD
// BAD: '5ns' is not a value for --clock-uncertainty

// RUN: %weir compile %s --top overlapped -o %t/calls
// RUN: FileCheck %s --check-prefix CALLS < %t/calls/report.json
// CALLS: "interval": 2,

// RUN: for top in wide frames; do \
// RUN:   %weir compile %s --top $top -o %t/$top --clock 400MHz --strict || exit 1; done

// A counter that is too wide for one carry chain still steps in every cycle, and carries.
// RUN: %weir verify %s --top carries -o %t/carries --device xc7 --clock 250MHz --strict \
// RUN:   --check-passes --stages source,rtl
// RUN: %weir compile %s --top wide -o %t/wide7 --device xc7 --clock 250MHz --strict
// RUN: %weir compile %s --top wide -o %t/wide40 --device ice40 --clock 100MHz --strict

#include <hls_stream.h>
#include <stdint.h>

int sum(int a, int b) { return a + b; }

int overlapped(int a, int b) {
#pragma HLS pipeline II=2
  return a * b;
}

void product(hls::stream<short> &a, hls::stream<short> &b, hls::stream<int> &out) {
  for (int i = 0; i < 64; ++i) {
    const short x = a.read();
    out.write(x * b.read() ^ x << 3);
  }
}

void merge(const int x[256], const int y[256], int out[256]) {
  int i = 0, j = 0;
  for (int k = 0; k < 256; ++k) {
#pragma HLS pipeline II=1
    const int p = x[i], q = y[j];
    out[k] = q < p ? q : p;
    ++(q < p ? j : i);
  }
}

void wide(hls::stream<int> &in, hls::stream<int> &out, uint64_t count) {
  for (uint64_t n = 0; n < count; n++) {
#pragma HLS pipeline II=1
    out.write(in.read());
  }
}

void carries(uint64_t seed, uint8_t bits, uint64_t ups[8], uint64_t downs[8]) {
  uint64_t up = (seed << bits % 64) - 3, down = up + 6;
  for (int i = 0; i < 8; ++i) {
#pragma HLS pipeline II=1
    ups[i] = up;
    downs[i] = down;
    up = (up + 1) | i >> 3;
    down = (down - 1) | i >> 3;
  }
}

void frames(hls::stream<int> &in, hls::stream<int> &out, int count, int height, int width) {
  for (int n = 0; n < count; n++)
    for (int y = 0; y < height; y++)
      for (int x = 0; x < width; x++) {
#pragma HLS pipeline II=1
        out.write(in.read());
      }
}
