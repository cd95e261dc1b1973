// Tasks that read and then overwrite one `m_axi` array overlap only where that keeps the result.
// DEFINE: %{build} = %weir compile %s -o %t --top
// RUN: for top in same rows behind; do %{build} $top 2>&1 || exit 1; done \
// RUN:   | FileCheck %s --implicit-check-not=warning
// RUN: for top in reversed ahead repeated unrelated; do %{build} $top 2>&1 || exit 1; done \
// RUN:   | grep tasks-merged | count 4
// RUN: %exits 1 %{build} unbounded | FileCheck %s --check-prefix=UNBOUNDED
// RUN: %exits 1 %{build} endless | FileCheck %s --check-prefix=ENDLESS

#include <hls_stream.h>
#include <hls_task.h>

using Stream = hls::stream<int>;

static void load(const int *memory, Stream &out, int n) {
  for (int i = 0; i < n; ++i)
    out.write(memory[i]);
}

static void triple(Stream &in, Stream &out, int n) {
  for (int i = 0; i < n; ++i)
    out.write(in.read() * 3);
}

static void store(Stream &in, int *memory, int n, int step = 1) {
  for (int i = 0; i < n; ++i)
    memory[i * step] = in.read();
}

#define REGION                                                                                     \
  _Pragma("HLS interface m_axi port=memory depth=8192") _Pragma("HLS dataflow") Stream words

// CHECK: same on
void same(int *memory, int n) {
  REGION, tripled;
  load(memory, words, n);
  triple(words, tripled, n);
  store(tripled, memory, n);
}

static void inRows(int *memory, int height, int width, int pitch) {
#pragma HLS dataflow
  Stream words;
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x)
      words.write(memory[(y * pitch) + x]);
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x)
      memory[(y * pitch) + x] = words.read() + 1;
}

// CHECK: rows on
void rows(int *memory, int height, int width) {
#pragma HLS interface m_axi port=memory depth=8192
  inRows(memory, height, width, width);
}

// CHECK: behind on
void behind(int *memory, int n) {
  REGION;
  load(memory, words, n);
  store(words, memory + n, n);
}

void reversed(int *memory) {
  REGION;
  load(memory, words, 5000);
  store(words, memory + 4999, 5000, -1);
}

void ahead(int *memory) {
  REGION;
  load(memory, words, 5000);
  store(words, memory + 4999, 5000);
}

void repeated(int *memory) {
#pragma HLS interface m_axi port=memory depth=8192
  inRows(memory, 9, 50, 49);
}

// The stores do not wait for the loads.
void unrelated(int *memory, Stream &in, Stream &out) {
  REGION;
  load(memory, out, 5000);
  store(in, memory, 5000);
}

// UNBOUNDED: error: 'words' would have to hold any number of words{{.*}} [fifo-unbounded]
void unbounded(int *memory, int n) {
  REGION;
  load(memory, words, n);
  store(words, memory + 1, n);
}

static int total;
static void add(Stream &in, Stream &out) { out.write(total += in.read()); }

// ENDLESS: error: 'total' is written here {{.*}} cannot run one after the other [tasks-conflict]
// ENDLESS: note: {{.*}} never ends
void endless(Stream &in, Stream &out) {
  hls_thread_local Stream words;
  hls_thread_local hls::task first(add, in, words);
  hls_thread_local hls::task second(add, words, out);
}
