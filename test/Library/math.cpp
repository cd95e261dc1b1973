// Each math function is within its stated error of the host's `long double` result, and agrees on
// zeros, infinities and NaNs. An argument sets the rounds; the worst errors are printed.
// RUN: %cxx -std=c++14 -pedantic-errors -Wall -Wextra -Werror %s -o %t && %t 2000

#include "Inputs/floats.h"

#include <weir/math/error_function.h>
#include <weir/math/exact.h>
#include <weir/math/exponential.h>
#include <weir/math/trigonometric.h>

#include <cstdio>
#include <cstdlib>

namespace {

long rounds = 0;
bool failed = false;

template <class Real> double ulpsBetween(Real got, long double wanted) {
  using Limits = std::numeric_limits<Real>;
  if (!std::isfinite(got) || !std::isfinite(Real(wanted)) || wanted == 0)
    return sameNumber(got, Real(wanted)) ? 0 : HUGE_VAL;
  const int exponent = std::max(std::ilogb(wanted), Limits::min_exponent - 1);
  return double(std::ldexp(std::fabs(got - wanted), Limits::digits - 1 - exponent));
}

template <class Real, class Ours, class Host>
void measure(const char *name, double allowed, Ours ours, Host host) {
  const Real edges[] = {0, 1, Real(0.5), 2, 3, Real(1.5707963267948966), Real(HUGE_VAL), Real(NAN)};
  Operands operands;
  double worst = 0;
  for (long round = 0; round < rounds; ++round) {
    auto edge = [&](long bits) { return (bits & 8 ? -1 : 1) * edges[bits & 7]; };
    const Real x = round < 256 ? edge(round) : operands.near(Real(1));
    const Real y = round < 256 ? edge(round / 16) : operands.near(x), z = operands.near(x * y);
    const double error = ulpsBetween<Real>(ours(x, y, z), host(x, y, z));
    if (error > allowed) {
      std::printf("%s(%a, %a) is %a, off by %g ulp\n", name, double(x), double(y),
                  double(ours(x, y, z)), error);
      failed = true;
      return;
    }
    worst = std::max(worst, error);
  }
  std::printf("%s, %zu bits: %.3f ulp\n", name, 8 * sizeof(Real), worst);
}

#define COMPARE(Host, allowed, call)                                                               \
  measure<Real>(                                                                                   \
      #call, allowed, [](Real x, Real y, Real z) { return void(x + y + z), weir::math::call; },    \
      [](Host x, Host y, Host z) { return void(x + y + z), std::call; })
#define CLOSE(call) COMPARE(long double, 0.6, call)
#define EXACT(call) COMPARE(Real, 0, call)

template <class Real> void measureAll() {
  CLOSE(exp(x)), CLOSE(exp2(x)), CLOSE(expm1(x)), CLOSE(pow(x, y)), CLOSE(cbrt(x));
  CLOSE(log(x)), CLOSE(log2(x)), CLOSE(log10(x)), CLOSE(log1p(x)), CLOSE(hypot(x, y));
  CLOSE(sin(x)), CLOSE(cos(x)), CLOSE(tan(x)), CLOSE(sinh(x)), CLOSE(cosh(x)), CLOSE(tanh(x));
  CLOSE(asinh(x)), CLOSE(acosh(x)), CLOSE(atanh(x)), CLOSE(erf(x)), CLOSE(erfc(x));
  measure<Real>(
      "exp10(x)", 0.6, [](Real x, Real, Real) { return weir::math::exp10(x); },
      [](long double x, long double, long double) { return exp10l(x); });
  CLOSE(asin(x)), CLOSE(acos(x)), CLOSE(atan(x)), CLOSE(atan2(x, y));
  EXACT(floor(x)), EXACT(ceil(x)), EXACT(trunc(x)), EXACT(round(x)), EXACT(rint(x));
  EXACT(copysign(x, y)), EXACT(fdim(x, y)), EXACT(fmod(x, y)), EXACT(fma(x, y, z));
  static int exponent = 0;
  EXACT(ldexp(x, int(bitCast<WordOf<Real>>(y) % 4400) - 2200)), EXACT(modf(x, &y));
  EXACT(frexp(x, &exponent)), EXACT(logb(x)), EXACT(nextafter(x, y));
}

} // namespace

int main(int, char **arguments) {
  rounds = std::atol(arguments[1]);
  measureAll<float>();
  measureAll<double>();
  return failed ? 1 : 0;
}
