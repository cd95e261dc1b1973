// The constants and the tabulated curves from which the fixed-point functions are put together.
// Each function here is right to within about 2^-F.
#pragma once

#include "piecewise.h"

namespace weir {
namespace fixed {

enum Constant { Ln2, Log2E, Log2Ten, Log10Two, HalfPi, TwoOverPi, TwoOverRootPi, OneThird };

constexpr Quad valueOf(Constant name) {
  // Two doubles give 106 bits.
  const Quad ln2 = Quad(0.6931471805599453) + Quad(2.3190468138462996e-17);
  const Quad ln10 = Quad(2.302585092994046) - Quad(2.1707562233822494e-16);
  const Quad halfPi = Quad(1.5707963267948966) + Quad(6.123233995736766e-17);
  const Quad twoOverRootPi = Quad(1.1283791670955126) + Quad(1.533545961316588e-17);
  const Quad values[] = {ln2,    1 / ln2,    ln10 / ln2,    ln2 / ln10,
                         halfPi, 1 / halfPi, twoOverRootPi, 1 / Quad(3)};
  return values[name];
}

template <Constant Name> constexpr Quad exactly = valueOf(Name);

template <Constant Name, int F, int Kept = smaller<F, finestFraction + 8>>
Unsigned<2, Kept> constant() {
  constexpr math::Huge pattern = nearestInteger(exactly<Name> * detail::powerOfTwo<Quad>(Kept));
  return {FromBits(), Bits<Kept + 2>(pattern)};
}

template <Constant Name, int F, class T> Signed<reach<T> + 3, F + 1> times(T x) {
  return x * constant<Name, F + reach<T>>();
}

struct PowerOfTwo {
  static constexpr Quad value() { return 1; }
  static constexpr Quad slope() { return exactly<Ln2>; }
  static constexpr Quad coefficient(int k, Quad, const Quad *a) {
    return a[k - 1] * exactly<Ln2> / k;
  }
};

/// 2^x, but at most 2^I.
template <int I, int F, class T> Unsigned<I + 1, F + 2> powerOfTwo(T x) {
  using Result = Unsigned<I + 1, F + 2>;
  const Signed<larger<whole<T>, 2>, 0> exponent = x;
  const Clamped<widthOf(Result::width), 0> places = I - 1 - exponent;
  const Result top = timesTwoTo<I - 1>(piecewise<PowerOfTwo, I + F>(x));
  return exponent < I ? top >> places.to_uint() : Result(timesTwoTo<I>(Unsigned<1, 0>(1)));
}

/// The same for the base whose binary logarithm is given.
template <Constant Logarithm, int I, int F, class T> auto power(T x) {
  constexpr int useful = smaller<whole<T>, widthOf(larger<I, F + 2>) + 1>;
  const ap_fixed<useful + fraction<T>, useful, AP_TRN, AP_SAT> clamped = x;
  return powerOfTwo<I, F>(times<Logarithm, I + F + 1>(clamped));
}

/// Of 1 + x.
struct BinaryLogarithm {
  static constexpr Quad value() { return 0; }
  static constexpr Quad slope() { return exactly<Log2E>; }
  static constexpr Quad coefficient(int k, Quad x, const Quad *a) {
    return a[k - 1] * (1 - k) / (k * (1 + x));
  }
};

/// Of a magnitude other than zero.
template <int F, class T> auto binaryLogarithm(T x) {
  const Normalized<T> parts(x);
  return parts.exponent + piecewise<BinaryLogarithm, F>(parts.mantissa);
}

template <int F, class T> auto naturalLogarithm(T x) {
  return times<Ln2, F + 1>(binaryLogarithm<F>(x));
}

/// Of 1 + x.
struct InverseRoot {
  static constexpr Quad value() { return 1; }
  static constexpr Quad slope() { return -0.5; }
  static constexpr Quad coefficient(int k, Quad x, const Quad *a) {
    return a[k - 1] * (1 - 2 * k) / (2 * k * (1 + x));
  }
};

/// Of a magnitude other than zero. A result above 2^I is less exact.
template <int I, int F, class T> auto inverseRoot(T x) {
  constexpr int largest = (fraction<T> + 1) / 2;
  const Normalized<T> parts(x);
  const int exponent = parts.exponent.to_int();
  const auto mantissa = Unsigned<2, T::width - 1>(parts.mantissa) << unsigned(exponent & 1);
  const Unsigned<largest + 1, F + 1> top =
      timesTwoTo<largest>(piecewise<InverseRoot, F + smaller<largest, I + 1>, 2>(mantissa - 1));
  return top >> unsigned(largest + (exponent >> 1));
}

/// Of x right angles.
struct Sine {
  static constexpr Quad value() { return 0; }
  static constexpr Quad slope() { return exactly<HalfPi>; }
  static constexpr Quad coefficient(int k, Quad, const Quad *a) {
    return a[k - 2] * exactly<HalfPi> * exactly<HalfPi> / (k * (1 - k));
  }
};

template <int F, class T> auto sineOfRightAngles(T x) {
  const Bits<F + 4> turn = Unsigned<2, F + 2>(x).V;
  const Unsigned<0, F + 2> rest{FromBits(), Bits<F + 2>(turn)};
  return negatedIf(arith::bit<F + 3>(turn),
                   piecewise<Sine, F>(arith::bit<F + 2>(turn) ? ~rest : rest));
}

struct Arctangent {
  static constexpr Quad value() { return 0; }
  static constexpr Quad slope() { return 1; }
  static constexpr Quad coefficient(int k, Quad x, const Quad *a) {
    return (2 * (1 - k) * x * a[k - 1] + (2 - k) * a[k - 2]) / (k * (1 + x * x));
  }
};

/// The angle of the point (x, y), which is zero for the origin.
template <int F, class T> Signed<3, F + 2> angleOf(T y, T x) {
  using Angle = Signed<3, F + 2>;
  const auto rise = fixed::magnitude(y), run = fixed::magnitude(x);
  const bool steep = run < rise;
  const auto slope = quotient<0, F + 1>(steep ? run : rise, steep ? rise : run);
  const Angle nearest = steep      ? Angle(constant<HalfPi, F + 2>())
                        : x.sign() ? Angle(timesTwoTo<1>(constant<HalfPi, F + 3>()))
                                   : Angle(0);
  const Angle size = nearest + negatedIf(steep != x.sign(), piecewise<Arctangent, F>(slope));
  return rise == 0 && run == 0 ? Angle(0) : Angle(negatedIf(y.sign(), size));
}

/// An odd function that is within 2^-F of 1 from `2^Span - 1/8` on.
template <class Function, int F, int Span, class T> auto sigmoid(T x) {
  constexpr int span = smaller<Span, whole<T>>;
  const Clamped<span, larger<fraction<T>, 3>> size = fixed::magnitude(x);
  return negatedIf(x.sign(), piecewise<Function, F, span>(size));
}

struct HyperbolicTangent {
  static constexpr Quad value() { return 0; }
  static constexpr Quad slope() { return 1; }
  static constexpr Quad coefficient(int k, Quad, const Quad *a) {
    Quad square = 0;
    for (int j = 0; j < k; ++j)
      square += a[j] * a[k - 1 - j];
    return -square / k;
  }
};

template <int F, class T> auto hyperbolicTangent(T x) {
  return sigmoid<HyperbolicTangent, F, widthOf((smaller<F, finestFraction> + 3) * 3 / 8)>(x);
}

struct ErrorFunction {
  static constexpr Quad value() { return 0; }
  static constexpr Quad slope() { return exactly<TwoOverRootPi>; }
  static constexpr Quad coefficient(int k, Quad x, const Quad *a) {
    return 2 * ((1 - k) * x * a[k - 1] + (2 - k) * a[k - 2]) / (k * (k - 1));
  }
};

template <int F, class T> auto errorFunction(T x) {
  return sigmoid<ErrorFunction, F, (F <= 22 ? 2 : F <= 88 ? 3 : 4)>(x);
}

} // namespace fixed
} // namespace weir
