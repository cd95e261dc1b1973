// The fixed-point functions against the host's `long double`: at every value of the narrow formats,
// and at seeded and edge values of the wide ones. The worst errors are printed, in steps.
// RUN: %cxx -std=c++14 -pedantic-errors -Wall -Wextra -Werror %s -o %t && %t

#include <hls_math.h>

#include <random>
#include <type_traits>

namespace {

using Real = long double;
bool failed = false;
const Real pi = std::acos(Real(-1));

/// What the harness needs of a type, so that it is compiled once.
struct Grid {
  int width, fraction;
  bool isSigned;

  template <class T> static Grid of() { return {T::width, T::ApFormat::fraction, T::sign_flag}; }
  Real step() const { return std::ldexp(Real(1), -fraction); }
  Real lowest() const { return isSigned ? -std::ldexp(step(), width - 1) : 0; }
  Real highest() const { return lowest() + std::ldexp(step(), width) - step(); }

  Real sample(std::mt19937_64 &random) const {
    const Real edges[] = {0,       1,          -1,         2,        0.5,      step(),
                          -step(), 1 + step(), 1 - step(), lowest(), highest()};
    const Real value =
        random() % 8 == 0
            ? edges[random() % 11]
            : step() * Real(static_cast<long long>(random()) >> (63 - random() % (width + 1)));
    return std::min(std::max(std::floor(value / step()) * step(), lowest()), highest());
  }
};

using Function = Real (*)(Real, Real);

/// A true value beyond the result's range counts as the nearest end of it.
void measure(const char *name, Grid in, Grid out, Real allowed, Function ours, Function host) {
  std::mt19937_64 random(1);
  Real worst = 0;
  for (int round = 0; round < 4096; ++round) {
    const Real x =
        in.width <= 12 ? in.lowest() + in.step() * (round % (1 << in.width)) : in.sample(random);
    const Real y = in.sample(random), got = ours(x, y);
    const Real wanted = std::min(std::max(host(x, y), out.lowest()), out.highest());
    const Real error = std::fabs(got - wanted) / out.step();
    if (!(error <= allowed)) {
      std::printf("%s of %La, %La in %d.%d bits is %Lg, not %Lg\n", name, x, y,
                  in.width - in.fraction, in.fraction, got, wanted);
      failed = true;
      return;
    }
    worst = std::max(worst, error);
  }
  std::printf("%s, %d.%d bits: %.3Lf\n", name, in.width - in.fraction, in.fraction, worst);
}

template <class T> T from(Real x) {
  return {weir::detail::FromBits(), weir::detail::Bits<T::width>(static_cast<long long>(
                                        std::ldexp(x, T::ApFormat::fraction)))};
}
template <class T> Real real(T x) {
  return weir::detail::realValue<Real, typename T::ApFormat>(x.V);
}

#define COMPARE(allowed, call, ...)                                                                \
  measure(                                                                                         \
      #call, Grid::of<T>(), Grid::of<decltype(hls::call)>(), allowed,                              \
      [](Real first, Real second) {                                                                \
        const T x = from<T>(first), y = from<T>(second);                                           \
        return void(y), real(hls::call);                                                           \
      },                                                                                           \
      [](Real x, Real y) -> Real { return void(y), __VA_ARGS__; })
#define CLOSE(call, ...) COMPARE(0.9, call, __VA_ARGS__)
#define STANDARD(call) CLOSE(call, std::call)

Real clampedToUnit(Real x) { return std::min<Real>(std::max<Real>(x, -1), 1); }

template <class T> void measureCommon() {
  const T x = 0, y = 0;
  COMPARE(0.5, sqrt(x), x < 0 ? 0 : std::sqrt(x));
  CLOSE(rsqrt(x), x <= 0 ? 0 : 1 / std::sqrt(x));
  COMPARE(1 - 1e-9, recip(x), x == 0 ? 0 : 1 / x);
  CLOSE(log(x), x <= 0 ? -HUGE_VALL : std::log(x));
  STANDARD(exp(x)), STANDARD(sin(x)), STANDARD(tanh(x)), STANDARD(erf(x)), STANDARD(atan2(x, y));
}

template <class T> void measureAll() {
  const T x = 0, y = 0;
  measureCommon<T>();
  STANDARD(exp2(x)), STANDARD(expm1(x)), CLOSE(exp10(x), exp10l(x));
  CLOSE(log2(x), x <= 0 ? -HUGE_VALL : std::log2(x));
  CLOSE(log10(x), x <= 0 ? -HUGE_VALL : std::log10(x));
  CLOSE(log1p(x), x <= -1 ? -HUGE_VALL : std::log1p(x));
  STANDARD(cbrt(x)), COMPARE(0.5, hypot(x, y), std::hypot(x, y));
  CLOSE(pow(x, y), x < 0 && y != std::floor(y) ? 0 : std::pow(x, y));
  CLOSE(pown(x, -3), std::pow(x, -3)), CLOSE(rootn(x, 4), x < 0 ? 0 : std::pow(x, 0.25L));
  STANDARD(cos(x)), STANDARD(tan(x)), STANDARD(atan(x));
  CLOSE(asin(x), std::asin(clampedToUnit(x))), CLOSE(acos(x), std::acos(clampedToUnit(x)));
  CLOSE(sinpi(x), std::sin(pi * std::fmod(x, 2))), CLOSE(cospi(x), std::cos(pi * std::fmod(x, 2)));
  CLOSE(acospi(x), std::acos(clampedToUnit(x)) / pi), CLOSE(atanpi(x), std::atan(x) / pi);
  STANDARD(sinh(x)), STANDARD(cosh(x)), STANDARD(asinh(x)), STANDARD(erfc(x));
  CLOSE(acosh(x), x < 1 ? 0 : std::acosh(x)), CLOSE(atanh(x), std::atanh(clampedToUnit(x)));

  COMPARE(0, fabs(x), std::fabs(x)),
      COMPARE(0, copysign(x, y), y < 0 ? -std::fabs(x) : std::fabs(x));
  COMPARE(0, fmax(x, y), std::fmax(x, y)), COMPARE(0, fdim(x, y), std::fdim(x, y));
  COMPARE(0, minmag(x, y), std::fabs(y) < std::fabs(x) ? y : x);
  COMPARE(0, fract(x), x - std::floor(x)), COMPARE(0, logb(x), std::logb(x));
  COMPARE(0, fmod(x, y), y == 0 ? 0 : std::fmod(x, y));
  COMPARE(0, remainder(x, y), y == 0 ? 0 : std::remainder(x, y));
  COMPARE(0, nextafter(x, y), x + Grid::of<T>().step() * ((x < y) - (y < x)));
  COMPARE(0.5, fma(x, y, x), x * y + x), COMPARE(1 - 1e-9, divide(x, y), y == 0 ? 0 : x / y);
}

using Value = ap_fixed<16, 6>;
template <class A, class B> constexpr bool same = std::is_same<A, B>::value;
static_assert(same<decltype(hls::rsqrt(Value())), Value>, "");
static_assert(same<decltype(hls::sin(Value())), ap_fixed<12, 2>>, "");
static_assert(same<decltype(hls::acos(Value())), ap_fixed<13, 3>>, "");
static_assert(same<decltype(hls::atan(Value())), ap_fixed<16, 2>>, "");
static_assert(same<decltype(hls::atan2(Value(), Value())), ap_fixed<16, 3>>, "");
static_assert(same<decltype(hls::sqrt(ap_uint<10>())), ap_uint<10>>, "");
static_assert(same<decltype(hls::sqrt(short())), short> && same<decltype(hls::sqrt(1L)), double>,
              "");

void checkTheRest() {
  assert((hls::sqrt(ap_fixed<32, 16>(2)).range() == 92682));
  assert(hls::recip(Value(-3)) == -341 / 1024.0 && hls::sqrt(8) == 3 &&
         hls::pow(-3, 19) == -1162261467);
  assert(hls::pow(Value(1.5), 2) == 2.25 && hls::fmax(Value(-1.5), 0) == 0);
  assert(hls::ceil(Value(31.5)) == -32 && hls::lround(Value(31.5)) == 32 &&
         hls::lrint(Value(2.5)) == 2);

  Value part;
  int quotient = 0;
  assert(hls::modf(Value(-2.75), &part) == -0.75 && part == -2);
  assert(hls::frexp(Value(-6), &part) == -0.75 && part == 3);
  assert(hls::remquo(Value(-7), Value(2), &quotient) == 1 && quotient == -4);
  assert(hls::ldexp(Value(3), -2) == 0.75 && hls::signbit(Value(-1)) &&
         hls::isless(part, Value(4)));
}

} // namespace

int main() {
  measureAll<ap_fixed<12, 4>>();
  measureAll<ap_fixed<40, 12>>();
  measureCommon<ap_ufixed<10, -2>>();
  measureCommon<ap_uint<10>>();
  measureCommon<ap_fixed<6, 9>>();
  checkTheRest();
  return failed ? 1 : 0;
}
