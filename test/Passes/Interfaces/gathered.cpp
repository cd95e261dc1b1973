// Stores to consecutive elements burst even if data decide how many there are, and a `memcpy` of
// part of a word pays no latency for it.
// RUN: rm -rf %t
// RUN: %weir verify %s --top filter -o %t --calls 1 --stages source,rtl 2>&1 | FileCheck %s
// RUN: %weir verify %s --top filter -o %t --stall 30 --stages source,rtl
// CHECK: write of 'kept' does not burst in the HLS C++
// CHECK: of {{[56]..}} cycles

#include <stdint.h>
#include <string.h>

int filter(const uint8_t in[500], int *kept, int *ring) {
#pragma HLS interface m_axi port=kept depth=500 bundle=kept
#pragma HLS interface m_axi port=ring depth=256 bundle=ring
  int count = 0;
  // It wraps, and the last element is no neighbour of the first.
  uint8_t head = 250;
  for (int i = 0; i < 500; ++i) {
    if (in[i] != 7)
      kept[count++] = in[i];
    if (in[i] != 9)
      ring[head++] = i;
  }
  return count;
}

// RUN: %weir verify %s --top copy -o %t --set bytes=125 --calls 1 --check-passes 2>&1 | FileCheck %s --check-prefix=COPY
// COPY: of {{1..|2[0-2].}} cycles
void copy(const uint64_t *from, uint64_t *to, unsigned bytes) {
#pragma HLS interface m_axi port=from depth=16
#pragma HLS interface m_axi port=to depth=16
  uint64_t buffer[16];
  memcpy(buffer, from, bytes);
  memcpy(to, buffer, bytes);
}
