// `fp_struct`: the sign, exponent and significand of a floating-point number, as in Vitis HLS.
#pragma once

#include "fixed.h"

#include <limits>
#include <stdint.h>

template <class Real> class fp_struct {
public:
  static constexpr int BITS = 8 * sizeof(Real), SIG_BITS = std::numeric_limits<Real>::digits - 1;
  static constexpr int EXP_BITS = BITS - 1 - SIG_BITS;
  static constexpr int EXP_INFNAN = (1 << EXP_BITS) - 1, EXP_BIAS = EXP_INFNAN / 2;
  using data_type = ap_uint<BITS>;
  using inttype = weir::detail::Choose<BITS == 16, uint16_t,
                                       weir::detail::Choose<BITS == 32, uint32_t, uint64_t>>;

  ap_uint<1> sign;
  ap_uint<EXP_BITS> exp;
  ap_uint<SIG_BITS> sig;

  fp_struct() = default;
  fp_struct(data_type word) : sign(word >> (BITS - 1)), exp(word >> SIG_BITS), sig(word) {}
  fp_struct(inttype word) : fp_struct(data_type(word)) {}
  fp_struct(Real x) : fp_struct(__builtin_bit_cast(inttype, x)) {}

  data_type data() const { return (sign, exp, sig); }
  auto to_int() const { return weir::detail::Choose<BITS == 64, int64_t, int>(data().to_int64()); }
  Real to_ieee() const { return __builtin_bit_cast(Real, inttype(data().to_uint64())); }
  Real to_half() const { return to_ieee(); }
  Real to_float() const { return to_ieee(); }
  Real to_double() const { return to_ieee(); }

  int expv() const { return exp.to_int() - EXP_BIAS; }
  int __signbit() const { return sign.to_int(); } // NOLINT(bugprone-reserved-identifier)
  /// With a leading one, even for a subnormal number.
  ap_ufixed<SIG_BITS + 1, 1> mantissa() const {
    return {weir::detail::FromBits(), ap_uint<SIG_BITS + 1>((ap_uint<1>(1), sig)).V};
  }
  void set_mantissa(ap_ufixed<SIG_BITS + 1, 1> value) { sig = value.range(); }

  static Real infinity() { return std::numeric_limits<Real>::infinity(); }
  static Real minus_infinity() { return -infinity(); }
};

template <class Real> constexpr int fp_struct<Real>::BITS;
template <class Real> constexpr int fp_struct<Real>::SIG_BITS;
template <class Real> constexpr int fp_struct<Real>::EXP_BITS;
template <class Real> constexpr int fp_struct<Real>::EXP_INFNAN;
template <class Real> constexpr int fp_struct<Real>::EXP_BIAS;
