// A missed II names its cause, its lines and a way out.
// RUN: rm -rf %t
// RUN: for top in ports stream product floats indirect search calls scalar; do \
// RUN:   %weir compile %s --top $top -o %t/$top --check-passes 2>&1 || exit 1; done | FileCheck %s
// RUN: FileCheck %s --check-prefix=REPORT < %t/ports/report.json
// RUN: %exits 4 %weir compile %s --top ports -o %t/strict --strict
// RUN: %weir compile %s --top stream -o %t/fast --clock 1ns 2>&1 | FileCheck %s --check-prefix=CLOCK

// REPORT: "name": "loop_
// REPORT: "ii": 2
// REPORT: "limit": "3 accesses of 'table'
// REPORT: "status": "relaxed"
// CLOCK: warning: this {{.*}} alone is expected to take {{.*}} of a 1.0 ns clock [clock-missed]

#include <hls_stream.h>
#include <stdint.h>

void ports(const int table[256], const uint32_t keys[64], int out[64]) {
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II=1
    const uint32_t key = keys[i];
    // CHECK: runs at II=2, not 1: 3 accesses of 'table' (line [[@LINE+2]]) share its two ports
    // CHECK: help: give some of the accesses a copy of the array
    out[i] = table[key & 255] ^ table[(key >> 8) & 255] ^ table[key >> 24];
  }
}

void stream(hls::stream<int> &in, hls::stream<int> &out) {
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II=1
    // CHECK: runs at II=3, not 1: stream 'in' moves one word a cycle
    // CHECK-SAME: (lines [[@LINE+1]], [[@LINE+2]], [[@LINE+3]])
    const int a = in.read();
    const int b = in.read();
    const int c = in.read();
    out.write(a + b - c);
  }
}

uint64_t product(const uint64_t in[64]) {
  uint64_t hash = 1;
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II=1
    // CHECK: not 1: 'hash' depends on its value in the iteration before (line [[@LINE+1]])
    hash = (hash * hash) ^ in[i];
  }
  return hash;
}

float floats(const float in[64]) {
  float sum = 0;
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II=1
    // CHECK: not 1: 'sum' depends on its value in the iteration before
    // CHECK: '#pragma weir reduce variable=sum order=any'
    sum += in[i];
  }
  return sum;
}

void indirect(uint64_t words[256], const uint8_t from[64], const uint8_t to[64]) {
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II=1
    // CHECK: not 1: {{.*}}'words
    const uint64_t word = words[from[i]];
    words[to[i]] = word * word * word;
  }
}

int search(const uint64_t in[64]) {
  int i = 0;
  // CHECK: not 1: the test that ends the loop
  for (; i < 63; ++i) {
#pragma HLS pipeline II=1
    if (in[i] * in[i] == 49)
      break;
  }
  return i;
}

// CHECK: function 'calls' runs at II=2, not 1: stream 'in'
void calls(hls::stream<int> &in, hls::stream<int> &out) {
#pragma HLS pipeline II=1
  const int a = in.read();
  out.write(a * in.read());
}

// CHECK: function 'scalar' runs at II={{.*}} 'state'
// CHECK: help: shorten the computation
uint64_t scalar(uint64_t key) {
#pragma HLS pipeline II=1
  static uint64_t state = 1;
  state = (state * state) ^ key;
  return state;
}
