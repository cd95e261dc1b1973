// A task that walks part of a grid of streams uses only the members that its subscripts can reach.
// DEFINE: %{run} = %weir compile %s --check-passes -o %t --top
// RUN: %{run} columns
// RUN: %{run} planes
// RUN: %exits 1 %{run} crossing | FileCheck %s
// RUN: %exits 1 %{run} wrapping | FileCheck %s
// CHECK: two concurrent tasks write {{.*}} [stream-shared]

#include <hls_stream.h>
using Stream = hls::stream<int>;

void columns(Stream &in, Stream &out) {
#pragma HLS dataflow
  Stream grid[2][3];
  for (int i = 0; i < 2; ++i)
    grid[i][0].write(in.read());
  for (int i = 0; i < 2; ++i)
    grid[1 - i][2].write(grid[i][0].read() + i);
  for (int i = 0; i < 2; ++i)
    out.write(grid[i][2].read());
}

void planes(Stream &in, Stream &out) {
#pragma HLS dataflow
  Stream grid[2][2][3];
  for (int i = 0; i < 2; ++i)
    for (int k = 0; k < 3; ++k)
      grid[i][0][k].write(in.read());
  for (int i = 0; i < 2; ++i)
    for (int k = 0; k < 3; ++k)
      grid[i][1][k].write(grid[i][0][k].read() + k);
  for (int i = 0; i < 2; ++i)
    for (int k = 0; k < 3; ++k)
      out.write(grid[i][1][k].read());
}

void crossing(Stream &in, Stream &other, Stream &out) {
#pragma HLS dataflow
  Stream grid[2][2];
  for (int i = 0; i < 2; ++i)
    grid[i][0].write(in.read());
  for (int i = 0; i < 2; ++i)
    grid[1][i].write(other.read());
  for (int i = 0; i < 4; ++i)
    out.write(grid[i != 0][i == 3].read());
}

// Three times 0xAAAAAAAB is 1.
void wrapping(Stream &in, Stream &other, Stream &out, unsigned step) {
#pragma HLS dataflow
  Stream row[4];
  for (int i = 0; i < 2; ++i)
    row[3 * step].write(in.read());
  for (int i = 0; i < 2; ++i)
    row[1].write(other.read());
  for (int i = 0; i < 4; ++i)
    out.write(row[i].read());
}
