// `half`: IEEE 754 binary16, as integer logic. Each operation is correctly rounded.
#pragma once

#include "weir/detail/hide_macros.h"

#include "ap_int.h"
#include "weir/arith/operators.h"
#include "weir/math/extended.h"

#include <limits>

class half;

namespace weir {
namespace detail {

template <class Tag> struct HalfType {
  using type = half;
};

template <class T> struct OnlyHalf {};
template <> struct OnlyHalf<half> {
  using type = half;
};
template <class T> using IfHalf = typename OnlyHalf<T>::type;

/// As in C, an integer beside a `half` becomes one, and a `half` beside a `float` becomes that.
template <class T, class = void> struct IsHalfOperand {
  static constexpr bool value = __is_same(T, half);
};
template <class T> struct IsHalfOperand<T, decltype(void(ScalarFormat<T>()))> {
  static constexpr bool value = true;
};

/// A base, since a conversion that is itself a template would not lead on to `double` or `int`.
template <class Half> struct ConvertsToFloat {
  operator float() const {
    const Bits<8 * sizeof(Half)> word(static_cast<const Half &>(*this).get_bits());
    return __builtin_bit_cast(float, unsigned(arith::floatWiden<8 * sizeof(Half), 32>(word)));
  }

private:
  friend Half;
  ConvertsToFloat() = default;
};

} // namespace detail
} // namespace weir

// The members are templates so that a program pays only for those that it uses.
class half : public weir::detail::ConvertsToFloat<half> {
  template <int W> using Bits = weir::detail::Bits<W>;

public:
  /// By way of this type it converts to `ap_int` and `ap_fixed`.
  using ApReal = float;

  half() = default;
  WEIR_INLINE constexpr half(weir::detail::FromBits, unsigned short pattern) : halfBits(pattern) {}
  template <class T, class = weir::detail::RealType<T>, int W = sizeof(T) == 4 ? 32 : 64>
  half(T x)
      : half(weir::arith::floatNarrow<W, 16>(
            weir::math::Operand<weir::detail::Choose<W == 32, float, double>>(x).word)) {}
  template <class T, class F = weir::detail::ScalarFormat<T>>
  half(T x) : half(nearestTo<F>(weir::detail::as<F::width>(x))) {}
  template <class T, class F = weir::detail::ClassFormat<T>>
  half(const T &x) : half(nearestTo<F>(weir::detail::as<F::width>(x))) {}

  WEIR_INLINE constexpr unsigned short get_bits() const { return halfBits; }
  WEIR_INLINE void set_bits(unsigned short pattern) { halfBits = pattern; }

  WEIR_INLINE constexpr half operator+() const { return *this; }
  WEIR_INLINE constexpr half operator-() const {
    return {weir::detail::FromBits(), static_cast<unsigned short>(halfBits ^ 0x8000)};
  }

#define WEIR_ARITHMETIC(OP, FUNCTION, SIGN)                                                        \
  template <class A, class B,                                                                      \
            class = weir::detail::If<weir::detail::IsHalfOperand<A>::value &&                      \
                                     weir::detail::IsHalfOperand<B>::value>>                       \
  friend half operator OP(A a, B b) {                                                              \
    return half(weir::arith::FUNCTION<16>(half(a).word(), (SIGN half(b)).word()));                 \
  }                                                                                                \
  template <class T> half &operator OP## = (T b) { return *this = *this OP b; }
  WEIR_ARITHMETIC(+, floatAdd, +)
  WEIR_ARITHMETIC(-, floatAdd, -)
  WEIR_ARITHMETIC(*, floatMultiply, +)
  WEIR_ARITHMETIC(/, floatDivide, +)
#undef WEIR_ARITHMETIC

  template <class T = int> half &operator++() { return *this += T(1); }
  template <class T = int> half &operator--() { return *this -= T(1); }
  template <class T = half> T operator++(int) {
    const T before = *this;
    return *this = before + 1, before;
  }
  template <class T = half> T operator--(int) {
    const T before = *this;
    return *this = before - 1, before;
  }

  // These spare two halves the way through `float`.
#define WEIR_COMPARISON(OP, ...)                                                                   \
  template <class T, class = weir::detail::IfHalf<T>> friend bool operator OP(T a, T b) {          \
    return __VA_ARGS__;                                                                            \
  }
  WEIR_COMPARISON(<, relation(a, b) == Less)
  WEIR_COMPARISON(>, relation(b, a) == Less)
  WEIR_COMPARISON(<=, relation(a, b) != Neither)
  WEIR_COMPARISON(>=, relation(b, a) != Neither)
  WEIR_COMPARISON(==, relation(a, b) == Equal)
  WEIR_COMPARISON(!=, relation(a, b) != Equal)
#undef WEIR_COMPARISON

  template <class Char, class Traits>
  friend std::basic_istream<Char, Traits> &operator>>(std::basic_istream<Char, Traits> &in,
                                                      half &x) {
    double value = 0;
    if (in >> value)
      x = value;
    return in;
  }

private:
  enum Relation { Neither, Less, Equal };
  template <class T> static int relation(T a, T b) {
    return int(weir::arith::floatCompare<16>(a.word(), b.word()));
  }

  template <class F> static Bits<16> nearestTo(Bits<F::width> a) {
    const bool negative = F::isSigned && weir::arith::bit<F::width - 1>(a);
    const auto size =
        weir::math::normalized<14>(negative, F::whole - 1, weir::arith::negateIf(negative, a));
    return weir::arith::scaleAndPack<16>(negative,
                                         Bits<18>(size.exponent + weir::arith::Ieee<16>::bias),
                                         size.significand, Bits<18>(0), false, false);
  }

  WEIR_INLINE explicit half(Bits<16> pattern) : halfBits(static_cast<unsigned short>(pattern)) {}
  WEIR_INLINE Bits<16> word() const { return Bits<16>(halfBits); }

  /// The back end that writes C++ knows a `half` by this name.
  unsigned short halfBits;
};

WEIR_INLINE constexpr unsigned short halfToRawBits(half x) { return x.get_bits(); }
WEIR_INLINE constexpr half rawBitsToHalf(unsigned short pattern) {
  return {weir::detail::FromBits(), pattern};
}

template <> struct std::numeric_limits<half> : std::numeric_limits<float> {
  static constexpr int digits = 11, digits10 = 3, max_digits10 = 5;
  static constexpr int min_exponent = -13, min_exponent10 = -4;
  static constexpr int max_exponent = 16, max_exponent10 = 4;

  static constexpr half min() { return rawBitsToHalf(0x0400); }
  static constexpr half max() { return rawBitsToHalf(0x7bff); }
  static constexpr half lowest() { return -max(); }
  static constexpr half epsilon() { return rawBitsToHalf(0x1400); }
  static constexpr half round_error() { return rawBitsToHalf(0x3800); }
  static constexpr half infinity() { return rawBitsToHalf(0x7c00); }
  static constexpr half quiet_NaN() { return rawBitsToHalf(0x7e00); }
  static constexpr half signaling_NaN() { return rawBitsToHalf(0x7d00); }
  static constexpr half denorm_min() { return rawBitsToHalf(1); }
};

#include "weir/detail/restore_macros.h"
