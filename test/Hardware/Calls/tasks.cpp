// Tasks do not share a function with each other, and a shared function may hold tasks, buffers and
// floating-point units of its own.
// REQUIRES: verilator
// RUN: %weir verify %s --top stages --check-passes --stall 30 -o %t 2>&1 | FileCheck %s --check-prefix=PASSES
// RUN: tr -d " \n" < %t/report.json | FileCheck %s
// RUN: grep -c "void copy_through" %t/hls/stages.cpp | grep -x 1

// PASSES: source, hls, rtl passed

// CHECK-DAG: "name":"scale","location":"{{[^"]*}}","instances":2,
// CHECK-DAG: "name":"copy_through","location":"{{[^"]*}}","instances":1,
// CHECK-DAG: "name":"blur","location":"{{[^"]*}}","instances":1,
// CHECK-DAG: "name":"norm","location":"{{[^"]*}}","instances":1,
// CHECK-DAG: "name":"store","location":"{{[^"]*}}","instances":1,

#include <ap_int.h>
#include <hls_stream.h>

constexpr int N = 8;

static void scale(hls::stream<int> &in, hls::stream<int> &out, short factor, int count) {
#pragma HLS inline off
  for (int i = 0; i < count; ++i)
    out.write(short(in.read()) * factor);
}

static void front(hls::stream<int> &in, hls::stream<int> &out, short gain) {
  scale(in, out, gain, 3);
  scale(in, out, gain + 1, N - 3);
}

static void back(hls::stream<int> &in, hls::stream<int> &out, short gain) {
  scale(in, out, 5, N / 2);
  scale(in, out, gain, N / 2);
}

static void chain(hls::stream<int> &in, hls::stream<int> &out, short gain) {
#pragma HLS dataflow
  hls::stream<int> link;
  front(in, link, gain);
  back(link, out, gain);
}

static void produce(const int from[N], hls::stream<int> &words) {
  for (int i = 0; i < N; ++i)
    words.write(from[i] + i);
}

static void consume(hls::stream<int> &words, int to[N], int count) {
  for (int i = 0; i < count; ++i)
    to[i] = words.read();
}

// What the first call leaves in the stream must not reach the second.
static void copy_through(const int from[N], int to[N], int count) {
#pragma HLS inline off
#pragma HLS dataflow
  hls::stream<int> words;
  produce(from, words);
  consume(words, to, count);
}

static void blur(const int in[N][N], int out[N][N]) {
#pragma HLS inline off
  for (int y = 1; y < N; ++y)
    for (int x = 1; x < N; ++x)
      out[y][x] = in[y - 1][x - 1] ^ in[y - 1][x] ^ in[y][x - 1] ^ in[y][x];
}

static float norm(const int x[N], float weight) {
#pragma HLS inline off
  float sum = 0;
  for (int i = 0; i < N; ++i)
    sum += float(x[i] & 255) * weight + 1.5f;
  return sum;
}

// The second store to a word must not overtake the first.
static void store(int *to, int value) {
#pragma HLS inline off
  for (int i = 0; i < N; ++i)
    to[i] = value + i;
}

float stages(hls::stream<int> &in, hls::stream<int> &out, short gain, ap_uint<3> count,
             const int a[N], const int b[N], int x[N], int y[N], const int first[N][N],
             const int second[N][N], int blurred[N][N], int again[N][N], int memory[2 * N]) {
#pragma HLS interface m_axi port = memory
  chain(in, out, gain);
  copy_through(a, x, count);
  copy_through(b, y, N - count);
  blur(first, blurred);
  blur(second, again);
  store(memory, gain);
  store(memory + 3, count);
  return norm(a, 0.5f) - norm(b, 3.0f);
}
