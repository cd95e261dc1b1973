// A function that is one cycle of logic has no registers, and ends in the cycle that starts it.
// RUN: rm -rf %t
// RUN: %weir verify %s --top larger -o %t/larger --stall 30 2>&1 | FileCheck %s
// RUN: grep '^  "cycles": 1,' %t/larger/report.json
// RUN: grep '^    "ff": 0,' %t/larger/report.json
// CHECK: passed in {{.*}} 1 cycle

// State, or an output that must hold its value after the call, needs registers.
// RUN: %weir compile %s --top total -o %t/total | FileCheck %s --check-prefix SLOW
// RUN: %weir compile %s --top larger -o %t/held -DHELD | FileCheck %s --check-prefix SLOW
// SLOW: 3 cycles

unsigned char larger(unsigned char a, const unsigned char &b, unsigned char *excess) {
#ifdef HELD
#pragma HLS interface ap_none port=excess
#endif
  if (a > b)
    *excess = a - b;
  return a > b ? a : b;
}

int total(int x) {
  static int sum = 0;
  return sum += x;
}
