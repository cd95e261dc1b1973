// An unrolled loop makes a task of each call, also where its body has further ways out.
// RUN: for top in switched asserted; do \
// RUN:   %weir compile %s --top $top -o %t --print-after=frontend 2>&1 | grep "task @" | count 3 \
// RUN:   || exit 1; done
// RUN: %weir compile %s --top fed -o %t --print-after=frontend 2>&1 | grep "read @jobs_1"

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

static void deal(Stream &in, Stream jobs[3]) {
  for (;;) {
    const int word = in.read();
    jobs[0].write(word);
    jobs[1].write(word);
    jobs[2].write(word);
    if (word & 1)
      break;
  }
}

static void work(Stream &in, Stream &out) {
  for (int word = 0; !(word & 1);)
    out.write(word = in.read());
}

// The workers' streams have addresses that the loop before them has computed already.
void fed(Stream &in, Stream out[3]) {
#pragma HLS dataflow
  Stream jobs[3];
  deal(in, jobs);
  for (int i = 0; i < 3; ++i) {
#pragma HLS unroll
    work(jobs[i], out[i]);
  }
}
