// Loops that copy a border do not keep the stencil after them from its buffer.
// RUN: %weir compile %s --top smooth --check-passes --strict -o %t | FileCheck %s
// CHECK: in_lines reuse
void smooth(const int in[12][16], int out[12][16]) {
  for (int x = 0; x < 16; ++x)
    out[0][x] = in[0][x] + in[11][x];
  for (int y = 1; y < 11; ++y)
    for (int x = 1; x < 15; ++x) {
#pragma HLS pipeline II=1
      out[y][x] = in[y - 1][x] + in[y][x - 1] + in[y][x + 1] + in[y + 1][x];
    }
  out[11][0] = in[3][3];
}

// A helper that stays a task must not read the port at the same time as the other nest.
// RUN: %weir verify %s --top twice --check-passes --calls 2 -o %t.twice
// RUN: grep dataflow %t.twice/hls/twice.cpp
int twice(const int in[8][16], int sums[6][14], int marks[6][14]) {
  int total = in[1][1];
  for (int y = 0; y < 6; ++y)
    for (int x = 0; x < 14; ++x)
      sums[y][x] = in[y][x] + in[y + 1][x + 1] + in[y + 2][x] + in[y + 2][x + 2];
  for (int y = 0; y < 6; ++y) {
    int row[14];
    int all = 0;
    for (int x = 0; x < 14; ++x)
      all |= row[x] = in[y][x] ^ in[y + 1][x + 1] ^ in[y + 2][x] ^ in[y + 2][x + 2];
    for (int x = 0; x < 14; ++x)
      marks[y][x] = row[x] ^ all;
    total += all;
  }
  return total + in[0][0];
}

// A window that does not move is read once, outside any loop, so its helper runs ahead of that.
// RUN: %weir verify %s --top fixedTaps --check-passes --calls 2 -o %t.fixed
// RUN: grep in_windows %t.fixed/hls/fixedTaps.cpp
// RUN: %exits 1 grep dataflow %t.fixed/hls/fixedTaps.cpp
int fixedTaps(const int in[8][16], int first[14], int second[6][14]) {
  int total = in[7][7];
  for (int x = 0; x < 14; ++x)
    first[x] = (in[0][0] ^ x) + (in[0][1] & x) + (in[1][0] | x);
  for (int y = 0; y < 6; ++y)
    for (int x = 0; x < 14; ++x)
      second[y][x] = (in[2][3] ^ x) + (in[2][4] & y) + (in[3][3] | x) + total;
  return total + in[5][5];
}

// The stores set the pace, and a buffer would make each beat wait for them.
// RUN: %weir compile %s --top rowAtOnce -o %t.row | grep 'rowAtOnce on .* 3[0-9][0-9] cycles'
void rowAtOnce(const int in[16][16], int out[16][16]) {
  for (int y = 1; y < 15; ++y) {
#pragma HLS pipeline
    for (int x = 0; x < 16; ++x)
      out[y][x] = in[y - 1][x] + in[y][x] + in[y + 1][x];
  }
}
