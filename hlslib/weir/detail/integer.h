// `ap_int` and `ap_uint`.
#pragma once

#include "operators.h"

namespace weir {
namespace detail {

/// Converts to `bool` and to floating point from all its bits, not by way of a C integer.
template <int W, bool S> struct WideInteger : Stored<Format<W, S>> {
  using Stored<Format<W, S>>::Stored;

  template <class T, class = If<__is_same(T, bool)>, class = void>
  WEIR_INLINE constexpr operator T() const {
    return this->to_bool();
  }
  template <class T, class = RealType<T>> WEIR_INLINE constexpr operator T() const {
    return toReal<T, W, S>(this->V);
  }
};

// With so many conversions, a compound assignment to a C number could not choose among them.
#define WEIR_ASSIGNMENT(OP)                                                                        \
  template <class T, int W, bool S, class = ScalarFormat<T>>                                       \
  WEIR_INLINE constexpr T &operator OP## = (T & a, const WideInteger<W, S> &b) {                   \
    return a = T(a OP Integer<W, S>(b));                                                           \
  }                                                                                                \
  template <class T, int W, bool S>                                                                \
  WEIR_INLINE constexpr RealType<T> &operator OP## = (T & a, const WideInteger<W, S> &b) {         \
    return a OP## = toReal<T, W, S>(b.V);                                                          \
  }
WEIR_ASSIGNMENT(+)
WEIR_ASSIGNMENT(-)
WEIR_ASSIGNMENT(*)
WEIR_ASSIGNMENT(/)
WEIR_ASSIGNMENT(%)
WEIR_ASSIGNMENT(&)
WEIR_ASSIGNMENT(|)
WEIR_ASSIGNMENT(^)
WEIR_ASSIGNMENT(<<)
WEIR_ASSIGNMENT(>>)
#undef WEIR_ASSIGNMENT

template <int W, bool S>
using StoredInteger = Choose<(W > 64), WideInteger<W, S>, Stored<Format<W, S>>>;

} // namespace detail
} // namespace weir

template <int W, bool S> struct ap_int_base : weir::detail::StoredInteger<W, S> {
private:
  using Storage = weir::detail::StoredInteger<W, S>;
  using FromBits = weir::detail::FromBits;

public:
  using RetType = weir::detail::CInteger<W, S>;

  ap_int_base() = default;
  WEIR_INLINE constexpr ap_int_base(FromBits, weir::detail::Bits<W> pattern)
      : Storage(FromBits(), pattern) {}
  template <class T, class = weir::detail::ClassFormat<T>>
  WEIR_INLINE constexpr ap_int_base(const T &x)
      : Storage(FromBits(), weir::detail::integerPart<W>(x)) {}
#define WEIR_CONSTRUCTOR(T)                                                                        \
  WEIR_INLINE constexpr ap_int_base(T x) : Storage(FromBits(), weir::detail::integerPart<W>(x)) {}
  WEIR_SCALAR_CONSTRUCTORS(WEIR_CONSTRUCTOR)
#undef WEIR_CONSTRUCTOR
  /// As in Vitis, a pointer converts by way of this.
  WEIR_INLINE constexpr ap_int_base(bool x) : Storage(FromBits(), weir::detail::Bits<W>(+x)) {}
  template <class T, class Real = typename T::ApReal>
  WEIR_INLINE ap_int_base(T x) : ap_int_base(Real(x)) {}
  constexpr ap_int_base(const char *text, int radix = 0)
      : Storage(FromBits(), weir::detail::parseInteger<W>(text, radix)) {}

  WEIR_INLINE constexpr operator RetType() const { return this->template to<RetType>(); }
  WEIR_INLINE operator RetType() const volatile { return RetType(this->template resized<64>()); }

  WEIR_INLINE constexpr ap_int_base &reverse() {
    this->V = weir::detail::reversed<W>(this->V);
    return *this;
  }
  WEIR_INLINE constexpr ap_int_base &lrotate(int places) {
    this->V = weir::detail::shiftLeft<W>(this->V, places) |
              weir::detail::shiftRight<W, false>(this->V, W - places);
    return *this;
  }
  WEIR_INLINE constexpr ap_int_base &rrotate(int places) { return lrotate(W - places); }
  template <class T> WEIR_INLINE constexpr auto concat(T &&low) const {
    return (weir::detail::Integer<W, S>(*this), static_cast<T &&>(low));
  }
};

/// What a class adds to its base. The members for volatile numbers are templates, so that the
/// class stays trivially copyable.
#define WEIR_NUMBER_MEMBERS(Class)                                                                 \
  Class() = default;                                                                               \
  WEIR_INLINE constexpr Class(const Base &x) : Base(x) {}                                          \
  template <class = void> WEIR_INLINE Class(const volatile Class &x) : Base(x) {}                  \
  template <class = void> WEIR_INLINE Class &operator=(const volatile Class &x) {                  \
    return *this = Class(x);                                                                       \
  }                                                                                                \
  template <class = void> WEIR_INLINE void operator=(Class x) volatile {                           \
    weir::detail::storeVolatile<W>(this->V, x.V);                                                  \
  }

template <int W> struct ap_int : ap_int_base<W, true> {
  using Base = ap_int_base<W, true>;
  using Base::Base;
  WEIR_NUMBER_MEMBERS(ap_int)
};

template <int W> struct ap_uint : ap_int_base<W, false> {
  using Base = ap_int_base<W, false>;
  using Base::Base;
  WEIR_NUMBER_MEMBERS(ap_uint)
};
