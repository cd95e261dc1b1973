// Words that are used again stay out of memory.
// DEFINE: %{run} = %weir compile %s --check-passes --strict -o %t --print-after
// RUN: %{run}=simplify --top reloaded | FileCheck %s --check-prefix=ONCE
// RUN: %{run}=simplify --top aliased | FileCheck %s --check-prefix=TWICE
// RUN: %{run}=unroll --top invariant | FileCheck %s --check-prefix=HOISTED
// RUN: %{run}=forward --top histogram | FileCheck %s --check-prefix=FORWARDED
// RUN: %{run}=forward --top spaced | FileCheck %s --check-prefix=PLAIN
// RUN: %{run}=fold-clearing --top partlyVisited | FileCheck %s --check-prefix=CLEARED
// RUN: %exits 1 %{run}=unroll --top overrun | FileCheck %s --check-prefix=OUTSIDE

// ONCE:     load @a
// ONCE-NOT: load @a
int reloaded(int a[8], unsigned i) {
  const int old = a[i % 4];
  a[i % 4 + 4] = old + 1;
  return a[i % 4] * a[i % 4 + 4];
}

// TWICE-COUNT-2: load @a
int aliased(int a[8], unsigned i, unsigned j) {
  a[j % 8] = a[i % 8] + 1;
  return a[i % 8];
}

// HOISTED:     load @total
// HOISTED:     loop
// HOISTED-NOT: @total
// HOISTED:     end
// HOISTED:     store @total
void invariant(const int in[32], int total[4], unsigned slot, int n) {
  for (int i = 0; i < n; ++i) {
#pragma HLS pipeline II=1
    total[slot % 4] += in[i];
  }
}

// FORWARDED: %bins_value2{{.*}} = variable
void histogram(const unsigned in[200], int bins[4]) {
  for (int i = 0; i < 200; ++i) {
#pragma HLS pipeline II=1
    ++bins[in[i] % 4];
  }
}

// PLAIN-NOT: variable
void spaced(int a[64]) {
  for (int i = 8; i < 64; ++i) {
#pragma HLS pipeline II=1
    a[i] = a[i - 8] + 1;
  }
}

// The last element is never updated, so it still needs its zero.
// CLEARED: store @sums[{{.*}}], 0
void partlyVisited(const int in[4][99], int out[100]) {
  int sums[100] = {0};
  for (int y = 0; y < 4; ++y)
    for (int x = 0; x < 99; ++x)
      sums[x] += in[y][x];
  for (int x = 0; x < 100; ++x)
    out[x] = sums[99 - x];
}

void overrun(const int in[4][8], int out[4][8]) {
  for (int y = 0; y < 3; ++y)
    for (int x = 0; x < 8; ++x)
      // OUTSIDE: :[[@LINE+1]]:{{.*}} reaches 8, but dimension 2 of {{.in.}} has 8 elements
      out[y][x] = in[y][x + 1];
}

// The report lists an array that a loop keeps in registers, and not one that is only wires.
// RUN: %{run}=promote --top delayed && tr -d ' \n' < %t/report.json | FileCheck %s --check-prefix=LISTED
// LISTED: "memories":[{{{[^}]*}}"name":"line"{{[^}]*}}}]
void delayed(const int in[32], int out[32]) {
  int line[2] = {0, 0};
  for (int i = 0; i < 32; ++i) {
    const int pair[2] = {in[i], line[1]};
    out[i] = pair[i % 2] + line[i % 2];
    line[i % 2] = pair[0];
  }
}

// Each bank of a hand-written line buffer is forwarded, so that even a row of one does not drain.
// RUN: %{run}=forward --top shiftedRows | FileCheck %s --check-prefix=BANKS --implicit-check-not=nest-drains
// BANKS-COUNT-2: lines_value2{{.*}} = variable
void shiftedRows(const char in[4][100], char out[4][100], unsigned char width) {
  static char lines[2][100];
#pragma HLS array_partition variable=lines complete dim=1
  for (int y = 0; y < 4; ++y)
    for (int x = 0; x < width; ++x) {
#pragma HLS pipeline II=1
      out[y][x] = lines[0][x] + lines[1][x];
      lines[0][x] = lines[1][x];
      lines[1][x] = in[y][x];
    }
}
