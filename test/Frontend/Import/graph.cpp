// The form in which later passes need loops, addresses and tasks.
// RUN: rm -rf %t
// DEFINE: %{lift} = %weir compile %s -o %t --print-after=frontend --top
// RUN: %{lift} rows | FileCheck %s --check-prefix=ROWS
// RUN: %{lift} counter | FileCheck %s --check-prefix=COUNTER
// RUN: %{lift} promised | FileCheck %s --check-prefix=PROMISED
// RUN: %{lift} table | FileCheck %s --check-prefix=TABLE
// RUN: %{lift} words | FileCheck %s --check-prefix=WORDS
// RUN: %{lift} chain | FileCheck %s --check-prefix=CHAIN
// RUN: %{lift} late | FileCheck %s --check-prefix=LATE
// RUN: %{lift} unentered | FileCheck %s --check-prefix=UNENTERED
// RUN: %weir compile %s -o %t --top mirrored --check-passes
#include <algorithm>
#include <ap_int.h>
#include <hls_stream.h>

// A flat subscript is taken apart again without a division.
// ROWS: load @grid[%y.{{[0-9]+}}, %x.{{[0-9]+}}]
int rows(const int grid[3][5]) {
  int sum = 0;
  for (int y = 0; y < 3; ++y)
    for (int x = 0; x < 5; ++x)
      sum += reinterpret_cast<const int *>(grid)[(y * 5) + x];
  return sum;
}

// COUNTER: loop @{{.*}} %i.{{[0-9]+}} < 20
// COUNTER: %sum.{{[0-9]+}} = variable {{.*}} : i11
ap_int<11> counter(const ap_int<7> in[20]) {
  ap_int<11> sum = 0;
  for (ap_uint<5> i = 0; i < 20; ++i)
    sum += in[i];
  return sum;
}

// The count needs no clamp, and yet both halves of the promise are checked.
// PROMISED-COUNT-2: assert "n > 0 && n <= 8"
// PROMISED: loop @{{.*}} < %n
void promised(int out[8], int n) {
  assert(n > 0 && n <= 8);
  for (int i = 0; i < n; ++i)
    out[i] = i;
}

// TABLE: rom @squares : i32[16]
// TABLE-NOT: loop @
int table(ap_uint<4> i) {
  static bool isFilled = false;
  static int squares[16];
  if (!isFilled) {
    for (int k = 0; k < 16; ++k)
      squares[k] = k * k;
    isFilled = true;
  }
  return squares[i];
}

struct Padded {
  ap_int<17> parts[5];
  char tag;
};

// A struct at a port is read once and written once.
// WORDS: load @in
// WORDS-NOT: load @{{in|out}}
// WORDS: store @out
// WORDS-NOT: store @out
void words(const Padded in[4], Padded out[4], ap_uint<2> i) {
  Padded item = in[i];
  item.parts[i] = 1;
  out[i] = item;
}

static void stage(hls::stream<int> &in, hls::stream<int> &out, int offset) {
  for (int i = 0; i < 4; ++i)
    out.write(in.read() + offset);
}

static void stages(hls::stream<int> links[3]) {
#pragma HLS inline
  for (int i = 0; i < 2; ++i) {
#pragma HLS unroll
    stage(links[i], links[i + 1], i);
  }
}

// CHAIN: task @stage
// CHAIN: task @stage_1
// CHAIN: read @links_0
// CHAIN: task @stage_2
// CHAIN: read @links_1
// CHAIN: task @drain
void chain(hls::stream<int> &in, int out[4]) {
#pragma HLS dataflow
  hls::stream<int> links[3];
  stage(in, links[0], 7);
  stages(links);
drain:
  for (int i = 0; i < 4; ++i)
    out[i] = links[2].read();
}

template <int N> struct Beat {
  short lanes[N];
};

template <class T> static void forward(hls::stream<T> &in, hls::stream<T> &out) {
  out.write(in.read());
}

// Only a template that is instantiated after this function needs the members of `Beat`.
// LATE-COUNT-3: stream @{{.*}} : i48
void late(hls::stream<Beat<3>> &in, hls::stream<Beat<3>> &out) {
  hls::stream<Beat<3>> between;
  forward(in, between);
  forward(between, out);
}

// The loop inside one that is never entered must not be left without an end.
// UNENTERED-NOT: loop @
// UNENTERED: store @result
void unentered(unsigned seed, int &result, const int table[4]) {
  int sum = 1;
  for (int i = 0; i < static_cast<unsigned char>(seed + seed) % 2; ++i) {
    int tries = 0;
    do
      sum += table[tries % 4];
    while (++tries < 6 && sum != 0);
  }
  result = sum;
}

// A 64-bit offset that may be negative is divided into elements and parts of them.
void mirrored(const unsigned long *words, short *halves, unsigned char n) {
  const short *first = reinterpret_cast<const short *>(words) + 2;
  std::reverse_copy(first, first + (n / 16), halves);
}
