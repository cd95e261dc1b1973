// Which loops are unrolled without being asked, and what is said of those that cannot be.
// DEFINE: %{run} = %weir compile %s --check-passes --print-after=unroll -o %t --top
// RUN: %{run} local | FileCheck %s --check-prefix=GONE
// RUN: %{run} ported | FileCheck %s --check-prefix=KEPT
// RUN: %{run} triangle | FileCheck %s --check-prefix=ONE
// RUN: %{run} doubling | FileCheck %s --check-prefix=ONE
// RUN: %{run} unbounded 2>&1 | FileCheck %s --check-prefix=HOLDS
// RUN: %{run} early 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: %{run} twoPipelines 2>&1 | FileCheck %s --check-prefix=INNER
// RUN: %exits 1 %{run} unknown | FileCheck %s --check-prefix=UNKNOWN
// RUN: %exits 1 %{run} chain | FileCheck %s --check-prefix=BUDGET
// RUN: %exits 1 %{run} wide | FileCheck %s --check-prefix=LANES

// GONE-NOT: loop @
// GONE:     return
unsigned local(unsigned x) {
  for (int i = 0; i < 6; ++i)
    x = (x >> 3) + (x ^ i);
  return x;
}

// KEPT: loop @
unsigned ported(const unsigned x[6]) {
  unsigned sum = 0;
  for (int i = 0; i < 6; ++i)
    sum += x[i];
  return sum;
}

// ONE:     loop @
// ONE-NOT: loop @
// ONE:     end
void triangle(const int in[8], int out[8]) {
  for (int n = 0; n < 8; ++n) {
#pragma HLS pipeline
    int x = in[n];
    for (int i = 0; i < 4; ++i)
      for (int j = 0; j < 4 - i; ++j)
        x = x * 3 + j;
    out[n] = x;
  }
}

void doubling(const unsigned in[8], unsigned out[8]) {
  for (int n = 0; n < 8; ++n) {
#pragma HLS pipeline
    unsigned x = in[n];
    for (int step = 1; step < 32; step *= 2) {
      if (x % 7 == 0)
        break;
      x |= x >> step;
    }
    out[n] = x;
  }
}

void unbounded(const unsigned in[8], unsigned out[8]) {
  for (int n = 0; n < 8; ++n) {
    // HOLDS: unroll.cpp:[[@LINE+1]]:{{.*}} warning: only the inner loop {{.*}} [pipeline-holds-loop]
#pragma HLS pipeline
    unsigned x = in[n];
    while (x % 5 != 0)
      x /= 2;
    out[n] = x;
  }
}

void twoPipelines(const int in[8][2], int out[8][2]) {
  for (int n = 0; n < 8; ++n) {
#pragma HLS pipeline
    for (int i = 0; i < 2; ++i) {
      // INNER: unroll.cpp:[[@LINE+2]]:{{.*}} remark: {{.*}} [pipeline-unrolled]
      // INNER: 1 honoured, 1 relaxed
#pragma HLS pipeline
      out[n][i] = in[n][i] + 1;
    }
  }
}

int early(const int in[64]) {
  int i = 0;
  for (; i < 64; ++i) {
    // EARLY: unroll.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [unroll-early-exit]
#pragma HLS unroll factor=2
    if (in[i] < 0)
      break;
  }
  return i;
}

unsigned unknown(unsigned x, int n) {
  for (int i = 0; i < n; ++i) {
    // UNKNOWN: unroll.cpp:[[@LINE+1]]:{{.*}} error: {{.*}} [unroll-unbounded]
#pragma HLS unroll
    x = x * x + 1;
  }
  return x;
}

unsigned chain(unsigned x) {
  // BUDGET: unroll.cpp:[[@LINE+3]]:{{.*}} error: unrolling 'square' 10000000 times
  // BUDGET-SAME: would need about {{[0-9]+}} GiB, and the limit is 2.0 GiB [over-budget]
square:
  for (int i = 0; i < 10000000; ++i) {
#pragma HLS unroll
    x = x * x + 1;
  }
  // BUDGET: help: {{.*}} smaller factor
  return x;
}

unsigned wide(unsigned x) {
  unsigned sum = 0;
  // LANES: unroll.cpp:[[@LINE+1]]:{{.*}} error: {{.*}} [too-many-lanes]
  for (int i = 0; i < 100000000; ++i) {
#pragma HLS unroll
    sum += x ^ i;
  }
  return sum;
}

// RUN: %{run} single | FileCheck %s --check-prefix=SINGLE
// SINGLE: loop @vectors
unsigned single(unsigned x) {
vectors:
  for (int i = 0; i < 6; ++i)
    for (int fold = 0; fold < 1; ++fold) {
#pragma HLS pipeline II=1
      x += i;
    }
  return x;
}
