#pragma once

#include <llvm/ADT/DynamicAPInt.h>

#include <compare>
#include <optional>

namespace weir {

/// An exact rational number, in lowest terms. It never overflows.
class Fraction {
public:
  using Integer = llvm::DynamicAPInt;

  Fraction(int64_t whole = 0) : top(whole) {}
  Fraction(const Integer &dividend, const Integer &divisor) {
    const Integer common = llvm::gcd(abs(dividend), abs(divisor)) * (divisor < 0 ? -1 : 1);
    top = dividend / common;
    bottom = divisor / common;
  }

  friend Fraction operator+(const Fraction &a, const Fraction &b) {
    return {(a.top * b.bottom) + (b.top * a.bottom), a.bottom * b.bottom};
  }
  friend Fraction operator*(const Fraction &a, const Fraction &b) {
    return {a.top * b.top, a.bottom * b.bottom};
  }
  friend Fraction operator/(const Fraction &a, const Fraction &b) {
    return {a.top * b.bottom, a.bottom * b.top};
  }
  bool operator==(const Fraction &) const = default;
  std::strong_ordering operator<=>(const Fraction &other) const {
    const Integer gap = (top * other.bottom) - (other.top * bottom);
    return (gap > 0) <=> (gap < 0);
  }

  Fraction magnitude() const { return {abs(top), bottom}; }
  Fraction denominator() const { return {bottom, Integer(1)}; }
  /// Nothing unless it is a whole number that fits.
  std::optional<int64_t> asInteger() const {
    return bottom == 1 && abs(top) <= INT64_MAX ? std::optional(static_cast<int64_t>(top))
                                                : std::nullopt;
  }
  /// Nearly its value, for estimates.
  explicit operator double() const {
    const auto near = [](const Integer &value) {
      const Integer most(INT64_MAX);
      return static_cast<double>(static_cast<int64_t>(std::clamp(value, -most, most)));
    };
    return near(top) / near(bottom);
  }

private:
  Integer top{0};
  Integer bottom{1};
};

} // namespace weir
