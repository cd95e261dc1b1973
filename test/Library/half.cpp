// `half` rounds each result correctly. The reference picks the nearest of all its values to a `double`.
// RUN: %cxx -std=c++14 -pedantic-errors -Wall -Wextra -Werror -O1 %s -o %t && %t

#include "Inputs/floats.h"

#include <hls_math.h>

#include <algorithm>

namespace {

constexpr int infinity = 0x7c00;

/// Infinity counts as the next power of two.
double sizeOf(int bits) {
  return std::ldexp(bits % 1024 + (bits >= 1024 ? 1024 : 0), std::max(bits / 1024, 1) - 25);
}

double valueOf(int bits) {
  const int size = bits & 0x7fff;
  return std::copysign(size < infinity    ? sizeOf(size)
                       : size == infinity ? HUGE_VAL
                                          : NAN,
                       0x7fff - bits);
}

bool isNearest(half got, double wanted) {
  if (wanted != wanted)
    return got != got;
  int below = 0;
  for (int step = 0x4000; step != 0; step /= 2)
    if (below + step < infinity && sizeOf(below + step) <= std::fabs(wanted))
      below += step;
  const double middle = (sizeOf(below) + sizeOf(below + 1)) / 2;
  const bool up = std::fabs(wanted) > middle || (std::fabs(wanted) == middle && below % 2 == 1);
  return halfToRawBits(got) == below + up + (std::signbit(wanted) ? 0x8000 : 0);
}

void check(half x, half y, Operands &operands) {
  const double a = valueOf(x.get_bits()), b = valueOf(y.get_bits());
  assert(sameNumber<double>(x, a));
  assert(isNearest(x + y, a + b) && isNearest(x - y, a - b));
  assert(isNearest(x * y, a * b) && isNearest(x / y, a / b));
  assert(isNearest(hls::sqrt(x), std::sqrt(a)) && isNearest(hls::fabs(x), std::fabs(a)));
  assert((x < y) == (a < b) && (x >= y) == (a >= b) && (x == y) == (a == b));

  const double tie = (a + valueOf(x.get_bits() ^ 1)) / 2, close = std::nextafter(tie, b);
  assert(isNearest(tie, tie) && isNearest(close, close) && isNearest(float(a * b), float(a * b)));
  const ap_fixed<50, 20> fixed(weir::detail::FromBits(), ap_uint<50>(operands.bits()).V);
  const int whole = int(operands.bits()) >> operands.bits() % 32;
  assert(isNearest(fixed.to_half(), fixed.to_double()) && isNearest(whole, whole));
}

static_assert(std::is_same<decltype(half() * 2), half>::value, "");
static_assert(std::is_same<decltype(2.0F * half()), float>::value, "");
static_assert(std::is_same<decltype(half() + 0.5), double>::value, "");
static_assert(std::is_trivially_copyable<half>::value && sizeof(half) == 2, "");

} // namespace

int main() {
  Operands operands;
  for (int round = 0; round < 4 << 16; ++round)
    check(rawBitsToHalf(round), rawBitsToHalf(operands.bits() ^ (round >> 17 ? round : 0)),
          operands);

  half x = 2.5;
  const ap_fixed<8, 4> fixed = x++;
  const ap_int<8> whole = x *= -1.5F;
  assert(fixed == 2.5 && whole == -5 && x < 0 && hls::half_floor(x) == -6);
  assert(hls::nextafter(half(1), x) == 1 - 1 / 2048.0 && fp_struct<half>(x).expv() == 2);
}
