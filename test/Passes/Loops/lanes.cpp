// Independent iterations stay one body; the first that is not independent is copied instead.
// DEFINE: %{run} = %weir compile %s --check-passes --print-after=unroll -o %t --top
// RUN: %{run} dot | FileCheck %s --check-prefix=DOT
// RUN: %{run} packs | FileCheck %s --check-prefix=PACK
// RUN: %{run} prefix | FileCheck %s --check-prefix=PREFIX
// RUN: %{run} shift | FileCheck %s --check-prefix=SHIFT
// RUN: %{run} smear | FileCheck %s --check-prefix=SMEAR
// RUN: %{run} remainder | FileCheck %s --check-prefix=REST
// RUN: %{run} coefficients | FileCheck %s --check-prefix=CONST
#include <ap_int.h>

// DOT-NOT: loop
// DOT:     mul {{.*}} <lane0x40>
// DOT-NOT: mul
// DOT-DAG: reduce add lane0x40
// DOT-DAG: reduce smax lane0x40
int dot(const short a[40], const short b[40]) {
  int sum = 7;
  int most = -5;
  for (int i = 0; i < 40; ++i) {
#pragma HLS unroll
    if (a[i] > 0)
      sum -= a[i] * b[i];
    most = b[i] > most ? b[i] : most;
  }
  return sum ^ most;
}

// PACK-NOT: loop
// PACK:     pack lane0x12
ap_uint<64> packs(ap_uint<60> in) {
  ap_uint<64> out = -1;
  for (int i = 0; i < 12; ++i) {
#pragma HLS unroll
    out.range(61 - 5 * i, 57 - 5 * i) = in.range(5 * i + 4, 5 * i) + i;
  }
  return out;
}

// A sum that is also used on the way is no reduction.
// PREFIX-NOT:     reduce
// PREFIX-COUNT-4: store @out
void prefix(const int in[4], int out[4]) {
  int sum = 0;
  for (int i = 0; i < 4; ++i) {
#pragma HLS unroll
    sum += in[i];
    out[i] = sum;
  }
}

// Each word is read before it is overwritten.
// SHIFT: store @a[{{.*}}<lane0x5>
void shift(int a[6]) {
  for (int i = 5; i > 0; --i) {
#pragma HLS unroll
    a[i] = a[i - 1];
  }
}

// Upwards, each iteration reads what the last wrote.
// SMEAR-NOT:     lane
// SMEAR-COUNT-5: store @a
void smear(int a[6]) {
  for (int i = 1; i < 6; ++i) {
#pragma HLS unroll
    a[i] = a[i - 1];
  }
}

// REST: loop
// REST: store @out[{{.*}} if {{.*}} <lane0x3>
int remainder(const int in[23], int out[23], int n) {
  int sum = 0;
  for (int i = 0; i < n; ++i) {
#pragma HLS unroll factor=3
    out[i] = in[i] + 1;
    sum += in[i];
  }
  return sum;
}

// CONST-NOT: rom
// CONST:     mul {{.*}}, 3
// CONST-NOT: mul {{.*}}, 0
int coefficients(const int in[4]) {
  static const int weights[4] = {3, 0, 1, 2};
  int sum = 0;
  for (int i = 0; i < 4; ++i) {
#pragma HLS unroll
    sum += weights[i] * in[i];
  }
  return sum;
}
