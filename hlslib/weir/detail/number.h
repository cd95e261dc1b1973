// The members that every number and every reference to bits has.
#pragma once

#include "text.h"

#include <iosfwd>

namespace weir {
namespace detail {

/// The C type that an integer converts to by itself, as in Vitis.
template <int W, bool S>
using CInteger =
    Choose<W <= 8, Choose<S, signed char, unsigned char>,
           Choose<W <= 16, Choose<S, short, unsigned short>,
                  Choose<W <= 32, Choose<S, long, unsigned long>, Choose<S, ap_slong, ap_ulong>>>>;

/// hls_half.h defines this, so that only its users have the name `half` taken.
template <class Tag> struct HalfType;

/// `Derived` supplies `resized<To>()` and `length()`. Deriving from this also brings in the
/// operators, by argument-dependent lookup.
template <class Derived, class F> struct Number {
  using ApFormat = F;

  WEIR_INLINE constexpr bool to_bool() const { return !iszero(); }
  WEIR_INLINE constexpr char to_char() const { return to<char>(); }
  WEIR_INLINE constexpr signed char to_schar() const { return to<signed char>(); }
  WEIR_INLINE constexpr unsigned char to_uchar() const { return to<unsigned char>(); }
  WEIR_INLINE constexpr short to_short() const { return to<short>(); }
  WEIR_INLINE constexpr unsigned short to_ushort() const { return to<unsigned short>(); }
  WEIR_INLINE constexpr int to_int() const { return to<int>(); }
  WEIR_INLINE constexpr unsigned to_uint() const { return to<unsigned>(); }
  WEIR_INLINE constexpr long to_long() const { return to<long>(); }
  WEIR_INLINE constexpr unsigned long to_ulong() const { return to<unsigned long>(); }
  WEIR_INLINE constexpr ap_slong to_int64() const { return to<ap_slong>(); }
  WEIR_INLINE constexpr ap_ulong to_uint64() const { return to<ap_ulong>(); }
  WEIR_INLINE constexpr float to_float() const { return realValue<float, F>(bits()); }
  WEIR_INLINE constexpr double to_double() const { return realValue<double, F>(bits()); }
  template <class Tag = void> typename HalfType<Tag>::type to_half() const { return self(); }

  /// A template only so that `<string>` need not be included.
  template <class String = std::string>
  String to_string(int radix = 2, bool isSigned = F::isSigned) const {
    return Digits<F>(bits(), radix, isSigned).c_str();
  }

  WEIR_INLINE constexpr bool iszero() const { return bits() == Bits<F::width>(0); }
  WEIR_INLINE constexpr bool is_zero() const { return iszero(); }
  WEIR_INLINE constexpr bool or_reduce() const { return !iszero(); }
  WEIR_INLINE constexpr bool and_reduce() const {
    return (bits() | shiftLeft<F::width>(~Bits<F::width>(0), self().length())) ==
           ~Bits<F::width>(0);
  }
  WEIR_INLINE constexpr bool xor_reduce() const { return countOnes<F::width>(bits()) & 1; }
  WEIR_INLINE constexpr bool nor_reduce() const { return iszero(); }
  WEIR_INLINE constexpr bool nand_reduce() const { return !and_reduce(); }
  WEIR_INLINE constexpr bool xnor_reduce() const { return !xor_reduce(); }

protected:
  WEIR_INLINE constexpr const Derived &self() const { return static_cast<const Derived &>(*this); }
  WEIR_INLINE constexpr auto bits() const { return self().template resized<F::width>(); }
  template <class T> WEIR_INLINE constexpr T to() const {
    return T(integerPart<8 * sizeof(T)>(self()));
  }

private:
  friend Derived;
  Number() = default;
};

/// A number that holds its own bits.
template <class F> struct Stored : Number<Stored<F>, F> {
  static constexpr int width = F::width;
  static constexpr bool sign_flag = F::isSigned;
  static_assert(width > 0, "a number needs at least one bit");

  alignas(bytesFor(width)) Bits<width> V;

  Stored() = default;
  WEIR_INLINE constexpr Stored(FromBits, Bits<width> pattern) : V(pattern) {}

  template <int To> WEIR_INLINE constexpr Bits<To> resized() const {
    return resize<To, width, sign_flag>(V);
  }
  template <int To> WEIR_INLINE Bits<To> resized() const volatile {
    return resize<To, width, sign_flag>(loadVolatile<width>(V));
  }
  WEIR_INLINE static constexpr int length() { return width; }

  using Range = Choose<F::isFixed, af_range_ref<width, sign_flag>, ap_range_ref<width, sign_flag>>;
  // As in Vitis, a range of a constant number can be assigned to.
  WEIR_INLINE constexpr Range range(int high, int low) const {
    return {const_cast<Bits<width> &>(V), high, low};
  }
  WEIR_INLINE constexpr Range operator()(int high, int low) const {
    return {const_cast<Bits<width> &>(V), high, low};
  }
  WEIR_INLINE constexpr Range range() const { return range(width - 1, 0); }

  WEIR_INLINE constexpr ap_bit_ref<width, sign_flag> operator[](int index) { return {V, index}; }
  WEIR_INLINE constexpr bool operator[](int index) const { return test(index); }
  WEIR_INLINE constexpr ap_bit_ref<width, sign_flag> bit(int index) { return {V, index}; }
  WEIR_INLINE constexpr bool bit(int index) const { return test(index); }
  WEIR_INLINE constexpr bool get_bit(int index) const { return test(index); }
  WEIR_INLINE constexpr bool test(int index) const {
    return bool(getRange<1, width>(V, index, index));
  }
  WEIR_INLINE constexpr void set(int index, bool value = true) { bit(index) = value; }
  WEIR_INLINE constexpr void set_bit(int index, bool value) { bit(index) = value; }
  WEIR_INLINE constexpr void clear(int index) { bit(index) = false; }
  WEIR_INLINE constexpr void invert(int index) { bit(index) = !test(index); }
  WEIR_INLINE constexpr void b_not() { V = ~V; }

  WEIR_INLINE constexpr bool sign() const { return sign_flag && bitOf<width - 1, width>(V); }
  WEIR_INLINE constexpr bool is_neg() const { return sign(); }
  WEIR_INLINE constexpr int countLeadingZeros() const { return leadingZeros<width>(this->bits()); }
};

template <class F> constexpr int Stored<F>::width;
template <class F> constexpr bool Stored<F>::sign_flag;

template <class Char, class Traits, class T, class F = ClassFormat<T>>
std::basic_ostream<Char, Traits> &operator<<(std::basic_ostream<Char, Traits> &out, const T &x) {
#ifdef __WEIR__
  return F::isFixed    ? out << x.to_double()
         : F::isSigned ? out << x.to_int64()
                       : out << x.to_uint64();
#else
  if (F::isFixed) {
    // As in Vitis, the precision always counts significant digits.
    const auto flags = out.flags();
    out.unsetf(out.floatfield);
    out << realValue<double, F>(as<F::width>(x));
    return out.flags(flags), out;
  }
  int radix = out.flags() & out.hex ? 16 : out.flags() & out.oct ? 8 : 10;
  return out << Digits<F>(as<F::width>(x), radix, true).c_str();
#endif
}

template <class Char, class Traits, class T, class F = ClassFormat<Plain<T>>>
std::basic_istream<Char, Traits> &operator>>(std::basic_istream<Char, Traits> &in, T &&x) {
  std::basic_string<Char, Traits, std::allocator<Char>> word;
  if (in >> word)
    x = typename SameFormat<Plain<T>>::type(word.c_str(), in.flags() & in.hex   ? 16
                                                          : in.flags() & in.oct ? 8
                                                                                : 0);
  return in;
}

} // namespace detail
} // namespace weir

/// Applies a macro to each C number type that has a constructor. Smaller types and
/// enumerations promote to these.
#define WEIR_SCALAR_CONSTRUCTORS(DEFINE)                                                           \
  DEFINE(int)                                                                                      \
  DEFINE(unsigned)                                                                                 \
  DEFINE(long)                                                                                     \
  DEFINE(unsigned long)                                                                            \
  DEFINE(long long)                                                                                \
  DEFINE(unsigned long long)                                                                       \
  DEFINE(float)                                                                                    \
  DEFINE(double)                                                                                   \
  DEFINE(long double)
