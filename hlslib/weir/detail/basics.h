// The few utilities that the library needs. Standard headers would take longer to parse than
// most kernels.
#pragma once

#if __cplusplus < 201402L
#error "weir's headers need -std=c++14 or later"
#endif

// Without debug information of its own, library code takes the location of the user's line.
#ifdef __WEIR__
#define WEIR_INLINE inline __attribute__((always_inline, nodebug))
#else
#define WEIR_INLINE inline __attribute__((always_inline))
#endif

// A pragma that other compilers need not warn about.
#ifdef __WEIR__
#define WEIR_PRAGMA(TEXT) _Pragma(#TEXT)
#else
#define WEIR_PRAGMA(TEXT)
#endif

namespace weir {
namespace detail {

template <bool Condition, class T = void> struct EnableIf {};
template <class T> struct EnableIf<true, T> {
  using type = T;
};
template <bool Condition, class T = void> using If = typename EnableIf<Condition, T>::type;

template <bool Condition, class A, class B> struct Choice {
  using type = B;
};
template <class A, class B> struct Choice<true, A, B> {
  using type = A;
};
template <bool Condition, class A, class B> using Choose = typename Choice<Condition, A, B>::type;

template <class T> struct Unqualified {
  using type = T;
};
template <class T> struct Unqualified<const T> : Unqualified<T> {};
template <class T> struct Unqualified<T &> : Unqualified<T> {};
template <class T> using Plain = typename Unqualified<T>::type;

template <int A, int B> constexpr int larger = A > B ? A : B;
template <int A, int B> constexpr int smaller = A < B ? A : B;

/// The size of a `width`-bit number: a power of two, as in Vitis' C layout.
constexpr int bytesFor(int width) { return width <= 8 ? 1 : 2 * bytesFor((width + 1) / 2); }

/// Selects the constructor that takes a bit pattern.
struct FromBits {};

} // namespace detail
} // namespace weir
