// The reads end where no frame can, so a buffer on `a` would step through 2^31 words in each call.
// RUN: %weir compile %s --top kernel -o %t --check-passes 2>&1 | FileCheck %s
// CHECK: no reuse buffer for 'a'

#include <assert.h>
#include <stdint.h>

void kernel(const uint32_t *a, const uint32_t *k, uint32_t *b, int n, int m) {
  assert(m >= 0 && m <= 12);
  for (int i = m; i < n; i += 2) {
#pragma HLS unroll factor=2
    uint32_t sum = (((64u ^ uint32_t(a[3 * i + 0])) * 3 ^ uint32_t(a[3 * i + 1])) * 3 +
                    uint32_t(a[3 * i + 2])) ^
                   uint32_t(a[3 * i + 3]);
    sum = (57u - uint32_t(sum)) * 5 ^ uint32_t(k[1]);
    sum = (15u ^ uint32_t(sum)) - uint32_t(k[i % 3]);
    b[i] = sum;
  }
}
