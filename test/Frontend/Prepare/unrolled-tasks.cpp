// An unrolled loop makes a task of each call, also where its body has further ways out.
// RUN: for top in switched asserted; do \
// RUN:   %weir compile %s --top $top -o %t --print-after=frontend 2>&1 | grep "task @" | count 3 \
// RUN:   || exit 1; done

#include <cassert>
#include <hls_stream.h>

using Stream = hls::stream<int>;

// The cases cover all values, so Clang's default is unreachable.
static void choose(Stream &in, Stream &out) {
  const int word = in.read();
  switch (word & 3) {
  case 0:
    return out.write(word);
  case 1:
    return out.write(word | 16);
  case 2:
    return out.write(word | 32);
  default:
    return out.write(word | 64);
  }
}

static void check(Stream &in, Stream &out) {
  const int word = in.read();
  assert(word != 77);
  out.write(word);
}

template <void work(Stream &, Stream &)> static void spread(Stream in[3], Stream out[3]) {
#pragma HLS dataflow
  for (int i = 0; i < 3; ++i) {
#pragma HLS unroll
    work(in[i], out[i]);
  }
}

void switched(Stream in[3], Stream out[3]) { spread<choose>(in, out); }
void asserted(Stream in[3], Stream out[3]) { spread<check>(in, out); }
