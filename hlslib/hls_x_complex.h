// `hls::x_complex`, with the interface of Vitis HLS' header of this name. Unlike `std::complex`, it
// is meant for any number type, and every intermediate result is cut to that type.
#pragma once

#include "weir/detail/hide_macros.h"

#include "ap_fixed.h"

#include <complex>

namespace hls {

template <class T> class x_complex {
public:
  using MULT_RT = x_complex;

  x_complex() = default;
  constexpr x_complex(const T &x, const T &y = T(0)) : re(x), im(y) {}
  constexpr x_complex(const std::complex<T> &z) : re(z.real()), im(z.imag()) {}
  template <class U> constexpr x_complex(const x_complex<U> &z) : re(z.real()), im(z.imag()) {}
  /// Takes whatever converts to a `T`.
  x_complex &operator=(const T &x) { return *this = x_complex(x); }
  template <class U> x_complex &operator=(const x_complex<U> &z) { return *this = x_complex(z); }
  x_complex &operator=(const std::complex<T> &z) { return *this = x_complex(z); }

  operator std::complex<T>() const { return {re, im}; }
  std::complex<T> to_std_complex() const { return {re, im}; }

  constexpr T real() const { return re; }
  constexpr T imag() const { return im; }
  T &real() { return re; }
  T &imag() { return im; }
  void real(const T &x) { re = x; }
  void imag(const T &y) { im = y; }

  x_complex operator-() const { return {T(-re), T(-im)}; }
  x_complex operator+(const T &x) const { return {T(re + x), im}; }
  x_complex operator-(const T &x) const { return {T(re - x), im}; }
  x_complex operator*(const T &x) const { return {T(re * x), T(im * x)}; }
  x_complex operator/(const T &x) const { return {T(re / x), T(im / x)}; }
  friend x_complex operator*(const T &x, const x_complex &z) { return z * x; }

  template <class U> x_complex operator+(const x_complex<U> &z) const {
    return {T(re + z.real()), T(im + z.imag())};
  }
  template <class U> x_complex operator-(const x_complex<U> &z) const {
    return {T(re - z.real()), T(im - z.imag())};
  }
  template <class U> x_complex operator*(const x_complex<U> &other) const {
    const x_complex z = other;
    return {T(T(re * z.re) - T(im * z.im)), T(T(re * z.im) + T(im * z.re))};
  }
  template <class U> x_complex operator/(const x_complex<U> &other) const {
    const x_complex z = other, conjugate(z.re, T(-z.im));
    return *this * conjugate / (conjugate * z).re;
  }

  template <class U> x_complex &operator+=(const U &z) { return *this = *this + z; }
  template <class U> x_complex &operator-=(const U &z) { return *this = *this - z; }
  template <class U> x_complex &operator*=(const U &z) { return *this = *this * z; }
  template <class U> x_complex &operator/=(const U &z) { return *this = *this / z; }

  friend bool operator==(const x_complex &a, const x_complex &b) {
    return a.re == b.re && a.im == b.im;
  }
  friend bool operator!=(const x_complex &a, const x_complex &b) { return !(a == b); }

  friend std::ostream &operator<<(std::ostream &out, const x_complex &z) {
    return z.im <= 0 ? out << z.re << " - j*" << T(-z.im) : out << z.re << " + j*" << z.im;
  }

private:
  T re, im;
};

template <class T> T x_real(const x_complex<T> &z) { return z.real(); }
template <class T> T x_imag(const x_complex<T> &z) { return z.imag(); }
template <class T> x_complex<T> x_neg(const x_complex<T> &z) { return -z; }
template <class T> x_complex<T> x_conj(const x_complex<T> &z) { return {z.real(), T(-z.imag())}; }
template <class T> x_complex<T> x_conj_sq(const x_complex<T> &z) {
  return T(z.real() * z.real() + z.imag() * z.imag());
}

} // namespace hls

#include "weir/detail/restore_macros.h"
