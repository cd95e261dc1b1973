// Stores to one word on exclusive branches become one.
// DEFINE: %{run} = %weir compile %s --check-passes -o %t --print-after=merge-stores --top
// RUN: %{run} ring --strict | FileCheck %s --check-prefix=MERGED
// RUN: %{run} observed | FileCheck %s --check-prefix=APART
#include <hls_stream.h>

// MERGED:     store @slots
// MERGED-NOT: store @slots
void ring(hls::stream<int> &in, hls::stream<int> &out, unsigned stride) {
  static int slots[100];
  unsigned oldest = 0;
  for (unsigned i = 0; i < 300; ++i) {
#pragma HLS pipeline II=1
    if (i < 100) {
      slots[oldest] = in.read();
    } else {
      out.write(slots[(i + stride) & 63]);
      if (i % 2 == 0)
        slots[oldest] = in.read();
    }
    if (++oldest >= 100)
      oldest -= 100;
  }
}

// APART-COUNT-2: store @a
int observed(int a[8], unsigned i, unsigned j, bool isEarly) {
  if (isEarly)
    a[i % 8] = 1;
  const int seen = a[j % 8];
  if (!isEarly)
    a[i % 8] = 2;
  return seen;
}
