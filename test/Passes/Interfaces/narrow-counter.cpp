// A counter that is narrower than its bound cannot wrap in a loop that must end.
// RUN: rm -rf %t
// RUN: %weir verify %s --top kernel -o %t/a --set n=200 --set first=3 --stages source,rtl
// RUN: FileCheck %s < %t/a/report.json
// CHECK: "bursts": true

// A loop that moves words of a stream may be meant to go on for ever.
// RUN: %weir opt %s --top endless | FileCheck %s --check-prefix ENDLESS
// ENDLESS: end unless

#include <hls_stream.h>
#include <stdint.h>

unsigned kernel(const unsigned *in, uint64_t n, unsigned first) {
#pragma HLS interface m_axi port=in depth=256
  unsigned sum = 0;
  for (unsigned i = 0; i < n; ++i)
    sum += in[i];
  for (unsigned i = first; int64_t(n) - 100 > i; ++i)
    sum ^= i * i;
  for (unsigned i = first; i < int64_t(n) - 300; ++i)
    sum += i;
  return sum;
}

void endless(hls::stream<unsigned> &out, uint64_t n) {
  for (unsigned i = 0; i < n; ++i)
    out.write(i);
}

// An offset of 64 bits may wrap, but only as an address does.
// RUN: %weir compile %s --top blocks -o %t/b 2>&1 | not grep no-burst
unsigned blocks(const uint8_t *in, const uint64_t *first) {
  const uint64_t block = *first;
  unsigned sum = 0;
  for (unsigned i = 0; i < 136; ++i)
    sum += in[block * 136 + i];
  return sum;
}
