// A nest that loses cycles is also built in another form, and the better is kept.
// RUN: rm -rf %t
// RUN: %weir verify %s --top parent -o %t/parent --check-passes --stages source,hls,rtl
// RUN: FileCheck %s --check-prefix PARENT < %t/parent/report.json
// PARENT: "name": "pixels",
// PARENT: "ii": 1,
// PARENT: "name": "taps",
// PARENT-NEXT: "location"
// PARENT-NEXT: "kind": "unrolled",

// RUN: %weir compile %s --top parent -o %t/asked -DASKED
// RUN: FileCheck %s --check-prefix KEPT < %t/asked/report.json
// RUN: %weir compile %s --top parent -o %t/written --no-infer
// RUN: FileCheck %s --check-prefix KEPT < %t/written/report.json
// KEPT: "name": "taps",
// KEPT-NEXT: "location"
// KEPT-NEXT: "kind": "pipelined",

// Flattened, the additions of the outer loop would be part of the inner loop's recurrence.
// RUN: %weir compile %s --top blocks -o %t/blocks --clock 300MHz --strict --check-passes

#include <hls_stream.h>
#include <stdint.h>

void parent(const short in[64], int out[64], int pick) {
  short window[25] = {};
#pragma HLS array_partition variable=window complete
pixels:
  for (int n = 0; n < 64; ++n) {
    int sum = 0, other = 0;
    for (int r = 0; r < 5; ++r) {
#pragma HLS unroll
    taps:
      for (int c = 0; c < 5; ++c) {
#ifdef ASKED
#pragma HLS pipeline II=1
#endif
        const short value = window[n < pick ? r * 5 + c : 24 - r * 5 - c];
        sum += (3 * r - c) * value;
        other += (3 * c - r) * value;
      }
    }
    for (int k = 0; k < 24; ++k) {
#pragma HLS unroll
      window[k] = window[k + 1];
    }
    window[24] = in[n];
    out[n] = sum ^ other;
  }
}

static uint32_t turn(uint32_t v, int n) { return v >> n | v << (32 - n); }

uint32_t blocks(hls::stream<uint32_t> &in, int count) {
  uint32_t s[4] = {1, 2, 3, 4};
  for (int k = 0; k < count; k++) {
    uint32_t p = s[0], q = s[1], r = s[2], t = s[3];
    for (int i = 0; i < 48; i++) {
#pragma HLS pipeline II=1
      const uint32_t next = t + (turn(p, 3) ^ turn(p, 14)) + ((p & q) ^ (~p & r)) + in.read();
      t = r, r = q, q = p, p = next;
    }
    s[0] += p, s[1] += q, s[2] += r, s[3] += t;
  }
  return s[0] ^ s[1] ^ s[2] ^ s[3];
}
