// Depths hold for every argument and any number of calls, and stay small where the need is.
// DEFINE: %{size} = %weir compile %s -o %t --top
// RUN: for top in threshold lockstep byHand planned grouped packets endless delayed; do \
// RUN:   %{size} $top 2>&1 || exit 1; done | FileCheck %s --implicit-check-not=warning
// RUN: %{size} wholeArray 2>&1 | FileCheck %s --check-prefix=ARRAY --implicit-check-not=unproved
// RUN: %{size} hoarded 2>&1 | FileCheck %s --check-prefix=HOARDED
// RUN: %{size} trusted 2>&1 | FileCheck %s --check-prefix=TRUSTED

#include <algorithm>
#include <cassert>
#include <hls_stream.h>
#include <hls_task.h>

using Stream = hls::stream<int>;

static void split(Stream &in, Stream &a, Stream &b, int n) {
  for (int i = 0; i < n; ++i) {
    const int word = in.read();
    a.write(word);
    b.write(word);
  }
}

static void copy(Stream &in, Stream &out, int n) {
  for (int i = 0; i < n; ++i)
    out.write(in.read());
}

static void join(Stream &a, Stream &b, Stream &out, int n) {
  for (int i = 0; i < n; ++i)
    out.write(a.read() + b.read());
}

// CHECK-LABEL: threshold on
// CHECK: words {{ *}}fifo {{ *}}8 {{ *}}32 {{ *}}proved
void threshold(Stream &in, Stream &out, int n) {
#pragma HLS dataflow
  Stream words, key;
  [&] {
    if (n <= 200)
      key.write(1);
    copy(in, words, 8);
    if (n > 200)
      key.write(2);
  }();
  [&] {
    const int mask = key.read();
    for (int i = 0; i < 8; ++i)
      out.write(words.read() ^ mask);
  }();
}

// CHECK-LABEL: lockstep on
// CHECK: bypass {{ *}}fifo {{ *}}{{[1-4]}} {{ *}}32 {{ *}}proved
void lockstep(Stream &in, Stream &out, int n) {
#pragma HLS dataflow
  static Stream first, second, bypass;
  split(in, first, bypass, n);
  copy(first, second, n);
  join(second, bypass, out, n);
}

// The bypass of a line buffer holds a row, however many rows there are.
// CHECK-LABEL: byHand on
// CHECK: bypass {{ *}}fifo {{ *}}64{{[1-9]}} {{ *}}32 {{ *}}proved
void byHand(Stream &in, Stream &out, int rows, int cols) {
  assert(rows > 0 && cols > 0 && cols <= 640);
#pragma HLS dataflow
  Stream pixels, filtered, bypass;
  split(in, pixels, bypass, rows * cols);
  for (int y = 0; y <= rows; ++y)
    for (int x = 0; x <= cols; ++x) {
      const int pixel = y < rows && x < cols ? pixels.read() : 0;
      if (y > 0 && x > 0)
        filtered.write(pixel);
    }
  join(filtered, bypass, out, rows * cols);
}

// Only the arrays bound the sizes.
// CHECK-LABEL: planned on
// CHECK: raised_for_{{[a-z_0-9]* *}}fifo {{ *}}{{[1-9]}} {{ *}}8 {{ *}}proved
void planned(const char in[48][64], char out[48][64], int rows, int cols) {
#pragma HLS dataflow
  char raised[48][64], blurred[48][64];
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < cols; ++x)
      raised[y][x] = in[y][x] + 1;
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < cols; ++x)
      blurred[y][x] = raised[std::max(y - 1, 0)][x] + raised[std::min(y + 1, rows - 1)][x];
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < cols; ++x)
      out[y][x] = blurred[y][x] - raised[y][x];
}

static void sumGroups(Stream &in, Stream &sums, int groups) {
  for (int group = 0; group < groups; ++group) {
    int sum = 0;
    for (int i = 0; i < 8; ++i)
      sum += in.read();
    sums.write(sum);
  }
}

static void subtractSums(Stream &sums, Stream &in, Stream &out, int n) {
  for (int i = 0, sum = 0; i < n; ++i) {
    if (i % 8 == 0)
      sum = sums.read();
    out.write(in.read() - sum);
  }
}

// CHECK-LABEL: grouped on
// CHECK: bypass {{ *}}fifo {{ *}}{{(8|9|1.)}} {{ *}}32 {{ *}}proved
void grouped(Stream &in, Stream &out, int n) {
#pragma HLS dataflow
  Stream words, sums, bypass;
  split(in, words, bypass, n);
  sumGroups(words, sums, n / 8);
  subtractSums(sums, bypass, out, n);
}

// Data decide how many words there are, but both paths get each one.
// CHECK-LABEL: packets on
// CHECK: second {{ *}}fifo {{ *}}2 {{ *}}32 {{ *}}proved
void packets(Stream &in, Stream &out) {
#pragma HLS dataflow
  Stream first, second;
  for (int word = 0; word >= 0;) {
    first.write(word = in.read());
    second.write(word);
  }
  for (int word = 0; word >= 0;)
    out.write((word = first.read()) + second.read());
}

static void splitOne(Stream &in, Stream &a, Stream &b) { split(in, a, b, 1); }
static void sumOne(Stream &in, Stream &sums) { sumGroups(in, sums, 1); }
static void subtractOne(Stream &sums, Stream &in, Stream &out) { subtractSums(sums, in, out, 8); }

// CHECK-LABEL: endless on
// CHECK: bypass {{ *}}fifo {{ *}}{{(8|9|1.)}} {{ *}}32 {{ *}}proved
void endless(Stream &in, Stream &out) {
  hls_thread_local Stream words, sums, bypass;
  hls_thread_local hls::task first(splitOne, in, words, bypass);
  hls_thread_local hls::task second(sumOne, words, sums);
  hls_thread_local hls::task third(subtractOne, sums, bypass, out);
}

// CHECK-LABEL: delayed on
// CHECK: line {{ *}}fifo {{ *}}24 {{ *}}32 {{ *}}proved
void delayed(Stream &in, Stream &out) {
  static Stream line;
  static int calls;
  copy(in, line, 8);
  if (calls < 2)
    ++calls;
  else
    copy(line, out, 8);
}

// Nothing but the array's size bounds its FIFO.
// ARRAY: held {{ *}}fifo {{ *}}1,024 {{ *}}32 {{ *}}proved
void wholeArray(const int in[1024], int out[1024], int size) {
#pragma HLS dataflow
  int held[1024];
  int peak = 0;
  for (int i = 0; i < size / 64; ++i)
    peak = std::max(peak, held[i] = in[i]);
  for (int i = 0; i < size / 64; ++i)
    out[i] = peak - held[i];
}

// HOARDED: warning: stream 'queue' may need more {{.*}} from call to call [fifo-depth-unproved]
int hoarded(int word, bool takes) {
  static Stream queue;
  queue.write(word);
  return takes ? queue.read() : 0;
}

// TRUSTED: warning: stream 'words' may need more than its depth of 16: {{.*}} [fifo-depth-unproved]
// TRUSTED: words {{ *}}fifo {{ *}}16 {{ *}}32 {{ *}}requested
void trusted(Stream &in, Stream &out, int n) {
  Stream words;
#pragma HLS stream variable=words depth=16
  copy(in, words, n);
  copy(words, out, n);
}
