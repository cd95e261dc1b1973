// Calls overlap although their arguments come with valid bits, and although they read back an
// output.
// RUN: rm -rf %t
// RUN: for ii in 1 3; do \
// RUN:   %weir verify %s --top kernel -DII_=$ii -o %t/$ii --stages source,rtl --check-passes --strict \
// RUN:   && FileCheck %s -DII=$ii < %t/$ii/report.json || exit 1; done
// CHECK: "interval": [[II]],
// CHECK: "name": "y",
// CHECK: "direction":
// CHECK-SAME: "out"

// RUN: %weir compile %s --top kernel -DII_=1 -DKEEPS -o %t/keeps 2>&1 \
// RUN:   | FileCheck %s --check-prefix KEEPS
// KEEPS: calls do not overlap, as port 'y'

#include <ap_int.h>

void kernel(ap_int<12> x[3], ap_int<12> gain, ap_int<40> y[3]) {
#pragma HLS array_partition variable=x complete
#pragma HLS array_partition variable=y complete
#pragma HLS interface ap_vld port=x,gain
#pragma HLS pipeline II=II_
#ifndef KEEPS
  for (int i = 0; i < 3; ++i)
    y[i] = x[i] * x[i] * gain;
#endif
  for (int i = 0; i < 3; ++i)
    y[i] = y[i] * 3 + x[2 - i];
}
