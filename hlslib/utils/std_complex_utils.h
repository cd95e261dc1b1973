// The `x_` functions of hls_x_complex.h for `std::complex` and for real numbers, from Vitis HLS'
// header of this name.
#pragma once

#include "../weir/detail/hide_macros.h"

#include "x_hls_traits.h"

namespace hls {

template <class T> T x_real(const T &x) { return x; }
template <class T> T x_imag(const T &) { return T(0); }
template <class T> T x_conj(const T &x) { return x; }
template <class T> auto x_conj_sq(const T &x) { return x * x; }

template <class T> T x_real(const std::complex<T> &z) { return z.real(); }
template <class T> T x_imag(const std::complex<T> &z) { return z.imag(); }
template <class T> std::complex<T> x_neg(const std::complex<T> &z) { return -z; }
template <class T> std::complex<T> x_conj(const std::complex<T> &z) { return std::conj(z); }
template <class T> auto x_conj_sq(const std::complex<T> &z) {
  return z.real() * z.real() + z.imag() * z.imag();
}

} // namespace hls

#include "../weir/detail/restore_macros.h"
