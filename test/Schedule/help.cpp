// Help names a pragma only where that is true, absent and of use.
// RUN: %weir compile %s --top kernel -o %t 2>&1 | grep -E "ii-missed|^help" \
// RUN:   | paste - - | sort -t: -k2,2n | tr "\t" "\n" | FileCheck %s

void kernel(const int near[128], const int split[128], const int narrow[128], long counts[128],
            long moved[128], long crowded[128], long promised[128], const unsigned char keys[64],
            const float terms[64], int out[64], float results[3]) {
  // CHECK: accesses of 'near'
  // CHECK-NEXT: split 'near' with '#pragma HLS array_partition'
#pragma weir reuse variable = near off
  for (int i = 0; i < 32; ++i) {
#pragma HLS pipeline II = 1
    out[i] = near[keys[i] % 32 * 4] ^ near[keys[i] % 32 * 4 + 1] ^ near[keys[i] % 32 * 4 + 2];
  }
  // CHECK: accesses of 'split'
  // CHECK-NEXT: help: give some of the accesses a copy
#pragma HLS array_partition variable = split block factor = 2
  for (int i = 0; i < 32; ++i) {
#pragma HLS pipeline II = 1
    out[i] = split[keys[i] % 32 * 4] ^ split[keys[i] % 32 * 4 + 1] ^ split[keys[i] % 32 * 4 + 2];
  }
  // CHECK: accesses of 'narrow'
  // CHECK-NEXT: ask for ram_t2p instead of ram_1p
#pragma HLS interface ap_memory port = narrow storage_type = ram_1p
  for (int i = 0; i < 32; ++i) {
#pragma HLS pipeline II = 1
    out[i] = narrow[keys[i] & 127] ^ narrow[keys[i] >> 1];
  }
  // CHECK: a word of 'counts'
  // CHECK-NEXT: help: shorten the computation
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II = 1
    counts[keys[i] & 127] *= counts[keys[i] & 127];
  }
  // CHECK: a word of 'moved'
  // CHECK-NEXT: '#pragma HLS dependence variable=moved inter false'
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II = 1
    moved[keys[i] & 127] = moved[i] * moved[i];
  }
  // Four words cannot last 64 iterations.
  // CHECK: a word of 'crowded'
  // CHECK-NEXT: help: shorten the computation
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II = 1
    crowded[keys[i] & 3] = crowded[i] * crowded[i];
  }
  // CHECK: a word of 'promised'
  // CHECK-NEXT: help: shorten the computation
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II = 1
#pragma HLS dependence variable = promised inter WAR false
    promised[keys[i] & 127] = promised[i] * promised[i];
  }
  // CHECK: 'level' depends
  // CHECK-NEXT: help: shorten that computation
  float level = 0;
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II = 1
    level = level * 0.75F + terms[i];
  }
  // CHECK: 'kept' depends
  // CHECK-NEXT: '#pragma weir reduce variable=kept order=any'
  float kept = 0;
#pragma weir reduce variable = kept order = source
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II = 1
    kept += terms[i];
  }
  // CHECK: 'sums{{.*}}' depends
  // CHECK-NEXT: '#pragma weir reduce variable=sums order=any'
  float sums[2] = {1, 2};
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II = 1
    sums[0] += terms[i];
  }
  results[0] = level, results[1] = kept, results[2] = sums[0] + sums[1];
}
