// Aliased ports keep the order of their accesses, unless their distance keeps them apart.
// REQUIRES: verilator
// RUN: %weir verify %s --top chained --tb %S/../Inputs/alias_tb.cpp -o %t/chained --strict --stall 20
// RUN: %weir verify %s --top moved --tb %S/../Inputs/alias_tb.cpp -o %t/moved --stall 20
// RUN: grep "pragma HLS alias ports=from,to distance=1" %t/chained/hls/chained.cpp
// RUN: %weir compile %s --top apart -o %t/apart --strict | FileCheck %s --check-prefix=APART
// RUN: %exits 1 %weir compile %s --top tasks -o %t/tasks | FileCheck %s --check-prefix=TASKS
#include <cstring>
#include <hls_stream.h>

// Each iteration reads what the one before wrote.
void chained(const int *from, int *to) {
#pragma HLS interface m_axi port = from bundle = a depth = 33
#pragma HLS interface m_axi port = to bundle = b depth = 33
#pragma HLS alias ports = from, to distance = 1
  for (int i = 0; i < 32; ++i)
    to[i] = from[i] + i;
}

// It must start at the end.
void moved(const int *from, int *to) {
#pragma HLS interface m_axi port = from bundle = a depth = 9
#pragma HLS interface m_axi port = to bundle = b depth = 9
#pragma HLS alias ports = from, to distance = 1
  std::memmove(to, from, 8 * sizeof(int));
}

// APART: loop_{{.*}} 32 {{ *}}1 {{ *}}{{[0-9]+$}}
void apart(const int *from, int *to) {
#pragma HLS interface m_axi port = from bundle = a depth = 32
#pragma HLS interface m_axi port = to bundle = b depth = 32
#pragma HLS alias ports = from, to offset = 0, 32
  for (int i = 0; i < 32; ++i)
    to[i] = from[i] + i;
}

// TASKS: 'to' may be the same memory as 'from', {{.*}} [alias-between-tasks]
void tasks(const int *from, int *to) {
#pragma HLS interface m_axi port = from bundle = a depth = 32
#pragma HLS interface m_axi port = to bundle = b depth = 32
#pragma HLS alias ports = from, to offset = 0, 31
#pragma HLS dataflow
  hls::stream<int> words;
  for (int i = 0; i < 32; ++i)
    words.write(from[i]);
  for (int i = 0; i < 32; ++i)
    to[i] = words.read();
}
