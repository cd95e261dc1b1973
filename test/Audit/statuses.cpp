// What the audit says option by option, and what then reaches the emitted C++.
// RUN: %weir compile %s --top kernel -o %t 2>&1 | FileCheck %s --check-prefix=WARNED
// RUN: tr -d ' \n' < %t/report.json | FileCheck %s --check-prefix=JSON
// RUN: FileCheck %s < %t/hls/kernel.cpp
// RUN: %exits 1 %weir compile %s --top kernel -o %t --strict | grep strict-pragma
// RUN: %weir compile %s --top tasks -o %t/tasks --strict
// RUN: grep "pragma HLS stable variable=gain" %t/tasks/hls/tasks.cpp
#include <hls_stream.h>
#include <hls_task.h>

static int twice(int x) {
  // CHECK: // statuses.cpp:[[@LINE+1]]: HLS latency min=4
#pragma HLS latency min = 4
  return 2 * x;
}

long kernel(const long *words, const int unused[8], int n) {
  // WARNED-DAG: 'latency=30' in pragma 'interface' has no effect
  // JSON-DAG: {"option":"bundle=ddr","status":"honoured",
  // JSON-DAG: {"option":"latency=30","status":"ignored",
  // CHECK: mode=m_axi port=words bundle=ddr {{.*}} latency=30
#pragma HLS interface m_axi port = words bundle = ddr latency = 30
  // WARNED-DAG: 'unused' is neither static nor global
#pragma HLS reset variable = unused
  // WARNED-DAG: pragma 'bind_storage' has no effect: nothing that it concerns is left
  int never_read[100];
#pragma HLS bind_storage variable = never_read type = ram_1p
  long hash = 1;
  for (int i = 0; i < 100; ++i) {
    // WARNED-DAG: [ii-missed]
    // JSON-DAG: {"option":"II=1","status":"relaxed",
    // CHECK: pipeline II=1 style=flp rewind
#pragma HLS pipeline II = 1 rewind
    const long square = hash * hash;
    // CHECK: bind_op variable=square op=mul impl=fabric
#pragma HLS bind_op variable = square op = mul impl = fabric
    hash = square ^ words[i];
    never_read[i] = n;
  }
  return hash + twice(n);
}

static void scale(hls::stream<int> &in, hls::stream<int> &out, int by) {
  out.write(in.read() * by);
}

void tasks(hls::stream<int> &in, hls::stream<int> &out, int gain) {
#pragma HLS interface s_axilite port = gain
#pragma HLS stable variable = gain
  hls_thread_local hls::stream<int> between;
  hls_thread_local hls::task first(scale, in, between, gain);
  hls_thread_local hls::task second(scale, between, out, gain);
}
