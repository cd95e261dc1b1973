// Floating-point operations on lane indices are constants in each lane, and cost no hardware.
// RUN: %weir verify %s --top coefficients -o %t

#include <ap_fixed.h>

#include <cmath>

static double coefficient(int k) {
  const float root = std::sqrt(float(unsigned(k))), slope = -float(3 - k) / 7;
  const double mixed = std::fmin(root, 2.0F) * std::fabs(slope) + std::fmax(slope, 0.25);
  return (slope < root - 2 ? mixed : -mixed) + int(root * 1.5F) - unsigned(mixed) + (root == 2);
}

ap_fixed<24, 8> coefficients(const ap_fixed<12, 2> x[8], float scaled[8]) {
#pragma HLS pipeline
#pragma HLS array_partition variable = x complete
#pragma HLS array_partition variable = scaled complete
  ap_fixed<24, 8> sum = 0;
  for (int k = 0; k < 8; ++k) {
#pragma HLS unroll
    sum += x[k] * ap_fixed<10, 4>(coefficient(k));
    scaled[k] = float(coefficient(k));
  }
  return sum;
}
