// A reduction belongs to its variable, whatever others are called. Only sums that are reordered
// reach II=1.
// RUN: %weir compile %s --top kernel -o %t --strict --check-passes | FileCheck %s

static void total(const float terms[64], float &into) {
#pragma weir reduce variable = into order = any
referenced:
  for (int i = 0; i < 64; ++i)
    into += terms[i];
}

// CHECK:      elements {{.*}} 64 {{ *}}1 {{.*}}{{[0-9]$}}
// CHECK-NEXT: suffixed {{.*}} 'acc_7' depends
// CHECK-NEXT: scalar {{.*}} 64 {{ *}}1 {{.*}}{{[0-9]$}}
// CHECK-NEXT: shadowing {{.*}} 'sum' depends
// CHECK-NEXT: referenced {{.*}} 64 {{ *}}1 {{.*}}{{[0-9]$}}
// CHECK-NEXT: copied {{.*}} 'running' depends
void kernel(const float terms[64], float out[8]) {
  float acc[2] = {};
#pragma weir reduce variable = acc order = any
elements:
  for (int i = 0; i < 64; ++i) {
    acc[0] += terms[i];
    acc[1] -= terms[i];
  }
  out[0] = acc[0], out[1] = acc[1];

  float acc_7 = 0;
suffixed:
  for (int i = 0; i < 64; ++i)
    acc_7 += terms[i];
  out[2] = acc_7;

  float sum = 0;
#pragma weir reduce variable = sum order = any
scalar:
  for (int i = 0; i < 64; ++i)
    sum += terms[i];
  out[3] = sum;
  {
    float sum = 1;
  shadowing:
    for (int i = 0; i < 64; ++i)
      sum += terms[i];
    out[4] = sum;
  }

  float outer = 2;
  total(terms, outer);
  out[5] = outer;

  float running = 3;
copied:
  for (int i = 0; i < 64; ++i) {
    sum = running;
    running += terms[i];
  }
  out[6] = sum;
}
