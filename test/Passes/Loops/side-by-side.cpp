// Loops that share nothing run at the same time, and the estimate knows it.
// RUN: rm -rf %t
// DEFINE: %{compile} = %weir compile %s -o %t --check-passes --top

#include <hls_stream.h>

// RUN: %{compile} chains 2>&1 | FileCheck %s --check-prefix=CHAINS
// CHAINS: chains on xcup at 5 ns: 2{{[01].}} cycles
int chains(const int a[100], const int b[100]) {
  int left[100], right[100], p = 0, q = 0;
  for (int i = 0; i < 100; ++i)
    left[i] = a[i] + 1;
  for (int i = 0; i < 100; ++i)
    p = (p << 1) ^ left[99 - i];
  for (int i = 0; i < 100; ++i)
    right[i] = b[i] + 2;
  for (int i = 0; i < 100; ++i)
    q = (q << 1) ^ right[99 - i];
  return p - q;
}

// RUN: %weir verify %s -o %t --top pingPong --check-passes --stall 25 --stages source,rtl
// RUN: %{compile} pingPong 2>&1 | FileCheck %s --check-prefix=PINGPONG
// PINGPONG: pingPong on xcup at 5 ns: 5{{[0-4].}} cycles
void pingPong(hls::stream<int> &in, hls::stream<int> &out) {
  int even[100], odd[100];
  const auto step = [&](int *filled, const int *drained, int block) {
    for (int i = 0; block < 4 && i < 100; ++i)
      filled[i] = in.read();
    for (int i = 0; block > 0 && i < 100; ++i)
      out.write(drained[99 - i]);
  };
  for (int block = 0; block <= 4; ++block)
    if (block % 2 == 0)
      step(even, odd, block);
    else
      step(odd, even, block);
}

// A value, a RAM, a stream, or a word that may announce the contents of memory keeps loops apart.
// RUN: %weir opt %s --top apart --passes optimize,lower | not grep startsWithPrevious
void apart(const int a[100], int b[100], hls::stream<int> &out, int *far) {
#pragma HLS interface m_axi port=far depth=100
  int sum = 0;
  for (int i = 0; i < 100; ++i)
    sum += a[i];
  for (int i = 0; i < 100; ++i)
    b[i] = sum + i;
  for (int i = 0; i < 100; ++i)
    out.write(b[i]);
  for (int i = 0; i < 100; ++i)
    out.write(i);
  out.write(0);
  for (int i = 0; i < 100; ++i)
    far[i] = i;
}

// The answers come only once all the questions have gone, so their loop must not start sooner.
// RUN: %weir opt %s --top dialogue --passes optimize,lower | FileCheck %s --check-prefix=DIALOGUE
// DIALOGUE: store @questions
// DIALOGUE: write @ask
// DIALOGUE: read @answer
int dialogue(const int a[100], hls::stream<int> &ask, hls::stream<int> &answer) {
  int questions[100], sum = 0;
  for (int i = 0; i < 100; ++i)
    questions[99 - i] = a[i];
  for (int i = 0; i < 100; ++i)
    ask.write(questions[i]);
  for (int i = 0; i < 100; ++i)
    sum += answer.read();
  return sum;
}

// The halves of a partitioned array are separate RAMs, and a stream of data does not hold up a bus.
// RUN: %weir verify %s -o %t --top halves --check-passes --stall 25 --stages source,rtl
// RUN: %{compile} halves 2>&1 | FileCheck %s --check-prefix=HALVES
// HALVES: halves on xcup at 5 ns: 5{{[0-4].}} cycles
void halves(hls::stream<int> &in, int out[400]) {
#pragma HLS interface m_axi port=out
  int buffer[2][100];
#pragma HLS array_partition variable=buffer complete dim=1
  for (int block = 0; block <= 4; ++block) {
    for (int i = 0; block < 4 && i < 100; ++i)
      buffer[block % 2][i] = in.read();
    if (block > 0)
      for (int i = 0; i < 100; ++i)
        out[100 * (block - 1) + i] = buffer[(block + 1) % 2][99 - i];
  }
}

// In every other block, these are the same half.
// RUN: %weir opt %s --top sameHalf --passes optimize,lower | not grep startsWithPrevious
void sameHalf(hls::stream<int> &in, hls::stream<int> &out) {
  int buffer[2][100];
#pragma HLS array_partition variable=buffer complete dim=1
  for (int block = 0; block < 4; ++block) {
    for (int i = 0; i < 100; ++i)
      buffer[block % 2][i] = in.read();
    for (int i = 0; i < 100; ++i)
      out.write(buffer[0][99 - i]);
  }
}

// The loops of two arms may alternate.
// RUN: %{compile} alternating 2>&1 | FileCheck %s --check-prefix=ALTERNATING
// ALTERNATING: alternating on xcup at 5 ns: 5{{[0-4].}} cycles
void alternating(hls::stream<int> &in, hls::stream<int> &out) {
  int even[100], odd[100];
  for (int block = 0; block <= 4; ++block) {
    const bool isOdd = block % 2 != 0;
    if (!isOdd)
      for (int i = 0; i < 100; ++i)
        even[i] = in.read();
    if (isOdd)
      for (int i = 0; i < 100; ++i)
        odd[i] = in.read();
    if (isOdd)
      for (int i = 0; i < 100; ++i)
        out.write(even[99 - i]);
    if (!isOdd)
      for (int i = 0; i < 100; ++i)
        out.write(block == 0 ? 0 : odd[99 - i]);
  }
}
