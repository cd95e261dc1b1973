// `ap_fixed` and `ap_ufixed`: `W` bits, of which `I` lie above the point.
#pragma once

#include "integer.h"

template <int W, int I, bool S, ap_q_mode Q, ap_o_mode O, int N>
struct ap_fixed_base : weir::detail::Stored<weir::detail::Format<W, S, W - I, true>> {
private:
  using Format = weir::detail::Format<W, S, W - I, true>;
  using Stored = weir::detail::Stored<Format>;
  using FromBits = weir::detail::FromBits;
  using Bits = weir::detail::Bits<W>;
  static_assert(S || O != AP_WRAP_SM, "AP_WRAP_SM needs a signed type");

  template <class T, class From = weir::detail::ScalarFormat<T>>
  WEIR_INLINE static constexpr Bits fromScalar(T x) {
    return weir::detail::convert<Format, From, Q, O, N>(weir::detail::Bits<From::width>(x));
  }
  WEIR_INLINE static constexpr Bits fromScalar(float x) {
    return weir::detail::fromReal<Format, Q, O, N>(x);
  }
  WEIR_INLINE static constexpr Bits fromScalar(double x) {
    return weir::detail::fromReal<Format, Q, O, N>(x);
  }

public:
  using WithModes = weir::detail::Choose<S, ap_fixed<W, I, Q, O, N>, ap_ufixed<W, I, Q, O, N>>;
  static constexpr int iwidth = I;
  static constexpr ap_q_mode qmode = Q;
  static constexpr ap_o_mode omode = O;

  ap_fixed_base() = default;
  WEIR_INLINE constexpr ap_fixed_base(FromBits, Bits pattern) : Stored(FromBits(), pattern) {}
  template <class T, class From = weir::detail::ClassFormat<T>>
  WEIR_INLINE constexpr ap_fixed_base(const T &x)
      : Stored(FromBits(),
               weir::detail::convert<Format, From, Q, O, N>(weir::detail::as<From::width>(x))) {}
#define WEIR_CONSTRUCTOR(T)                                                                        \
  WEIR_INLINE constexpr ap_fixed_base(T x)                                                         \
      : Stored(FromBits(), fromScalar(weir::detail::Choose<(sizeof(T) > 8), double, T>(x))) {}
  WEIR_SCALAR_CONSTRUCTORS(WEIR_CONSTRUCTOR)
#undef WEIR_CONSTRUCTOR
  template <class T, class Real = typename T::ApReal>
  WEIR_INLINE ap_fixed_base(T x) : ap_fixed_base(Real(x)) {}
  constexpr ap_fixed_base(const char *text, int radix = 0)
      : Stored(FromBits(), weir::detail::parseFixed<Format, Q, O, N>(text, radix)) {}

#define WEIR_CONVERSION(T)                                                                         \
  WEIR_INLINE constexpr operator T() const { return this->template to<T>(); }
  WEIR_CONVERSION(char)
  WEIR_CONVERSION(signed char)
  WEIR_CONVERSION(unsigned char)
  WEIR_CONVERSION(short)
  WEIR_CONVERSION(unsigned short)
  WEIR_CONVERSION(int)
  WEIR_CONVERSION(unsigned)
  WEIR_CONVERSION(long)
  WEIR_CONVERSION(unsigned long)
  WEIR_CONVERSION(long long)
  WEIR_CONVERSION(unsigned long long)
#undef WEIR_CONVERSION
  WEIR_INLINE constexpr operator bool() const { return this->to_bool(); }
  WEIR_INLINE constexpr operator float() const { return this->to_float(); }
  WEIR_INLINE constexpr operator double() const { return this->to_double(); }
  WEIR_INLINE constexpr operator long double() const {
    return weir::detail::realValue<long double, Format>(this->bits());
  }

  WEIR_INLINE constexpr weir::detail::Integer<weir::detail::larger<I, 1>, S>
  to_ap_int_base() const {
    return *this;
  }
  WEIR_INLINE constexpr ap_ulong bits_to_uint64() const {
    return ap_ulong(this->template resized<64>());
  }
  WEIR_INLINE constexpr void setBits(ap_ulong pattern) { this->V = Bits(pattern); }
  WEIR_INLINE static constexpr int wl() { return W; }
  WEIR_INLINE static constexpr int iwl() { return I; }
  WEIR_INLINE static constexpr ap_q_mode q_mode() { return Q; }
  WEIR_INLINE static constexpr ap_o_mode o_mode() { return O; }
  WEIR_INLINE static constexpr int n_bits() { return N; }
};

template <int W, int I, bool S, ap_q_mode Q, ap_o_mode O, int N>
constexpr int ap_fixed_base<W, I, S, Q, O, N>::iwidth;

template <int W, int I, ap_q_mode Q, ap_o_mode O, int N>
struct ap_fixed : ap_fixed_base<W, I, true, Q, O, N> {
  using Base = ap_fixed_base<W, I, true, Q, O, N>;
  using Base::Base;
  WEIR_NUMBER_MEMBERS(ap_fixed)
};

template <int W, int I, ap_q_mode Q, ap_o_mode O, int N>
struct ap_ufixed : ap_fixed_base<W, I, false, Q, O, N> {
  using Base = ap_fixed_base<W, I, false, Q, O, N>;
  using Base::Base;
  WEIR_NUMBER_MEMBERS(ap_ufixed)
};
