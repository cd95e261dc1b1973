// Fixed-point functions, `half` and the smaller vendor types give the same bits in all three stages.
// A project's own C++11 flag does no harm, and neither does a header of AMD's IP that it never uses.
// RUN: %weir verify %s --top overloads -std=c++0x -DN=16 -DF=4 -o %t

// No fixed-point function goes through floating point.
// RUN: %weir opt %s --top onlyFixed | not grep -wE 'f32|f64'

#include <hls_fft.h>
#include <hls_math.h>
#include <hls_x_complex.h>
#include <utils/x_hls_traits.h>

typedef ap_fixed<14, 5> Value;
typedef hls::x_complex<Value> Complex;

// Unqualified calls in the library must not find these.
int magnitude(ap_fixed<14, 5>);
bool isOdd(ap_fixed<14, 5>);

ap_fixed<24, 8> onlyFixed(Value x, Value y) {
  return hls::rsqrt(x) + hls::sqrt(y) + hls::recip(x) + hls::sin(x) + hls::cos(x) + hls::tanh(y) +
         hls::atan2(x, y) + hls::pow(x, y) + hls::exp(x) + hls::log(y) + hls::nextafter(x, y);
}

struct Sample {
  Complex z;
  half weight;
};

static const half gains[] = {0.5F, 1.25, 3, -0.1};

half overloads(const Sample in[16], half bias, ap_uint<72> wide, ap_fixed<24, 8> sums[16],
               Complex squares[16], unsigned others[16]) {
  half last = 0;
  for (int i = 0; i < 16; ++i) {
#pragma HLS pipeline II = 1
    const Sample sample = in[i];
    sums[i] = onlyFixed(sample.z.real(), sample.z.imag());
    squares[i] = sample.z * sample.z;
    last = hls::max(sample.weight * gains[i % 4] + bias, half(sample.z.real()));
    unsigned other = fp_struct<half>(last).data() + hls::sqrt(AP_MIN(i, 9));
    others[i] = other += wide;
  }
  return last;
}
