// The C library's math functions. weir compiles this file along with a kernel that calls one, and
// `weir verify` links it ahead of the system's library, so every stage computes the same bits.

#include "../detail/hide_macros.h"

#include "exact.h"
#include "exponential.h"
#include "trigonometric.h"

// This brings in all of `ap_fixed`, which takes time to parse.
#if !defined(__WEIR__) || WEIR_WANT_erf || WEIR_WANT_erff || WEIR_WANT_erfc || WEIR_WANT_erfcf
#include "error_function.h"
#endif

#ifdef __WEIR__
// To save time, weir defines `WEIR_WANT_name` as 1 for each function that it lacks, and gets only
// those. For one of them the comma in `WEIR_SKIP_1` moves `WEIR_KEEP` into second place.
#define WEIR_SKIP_1 ~,
#define WEIR_KEEP(...) __VA_ARGS__
#define WEIR_DROP(...)
#define WEIR_SECOND(FIRST, SECOND, ...) SECOND
#define WEIR_CHOOSE(...) WEIR_SECOND(__VA_ARGS__)
#define WEIR_PASTED(WANTED) WEIR_CHOOSE(WEIR_SKIP_##WANTED WEIR_KEEP, WEIR_DROP, ~)
#define WEIR_EXPANDED(WANTED) WEIR_PASTED(WANTED)
#define WEIR_IF_WANTED(NAME) WEIR_EXPANDED(WEIR_WANT_##NAME)
#else
// A program's own definition wins.
#define WEIR_IF_WANTED(NAME) WEIR_WEAK
#define WEIR_WEAK(...) __attribute__((weak)) __VA_ARGS__
#endif

#define WEIR_DEFINE(RESULT, NAME, PARAMETERS, CALL)                                                \
  extern "C" {                                                                                     \
  WEIR_IF_WANTED(NAME)(RESULT NAME PARAMETERS { return (RESULT)weir::math::CALL; })                \
  }

#define WEIR_UNARY_AS(NAME, FUNCTION)                                                              \
  WEIR_DEFINE(double, NAME, (double x), FUNCTION(x))                                               \
  WEIR_DEFINE(float, NAME##f, (float x), FUNCTION(x))
#define WEIR_UNARY(NAME) WEIR_UNARY_AS(NAME, NAME)
#define WEIR_BINARY(NAME)                                                                          \
  WEIR_DEFINE(double, NAME, (double x, double y), NAME(x, y))                                      \
  WEIR_DEFINE(float, NAME##f, (float x, float y), NAME(x, y))

WEIR_UNARY(exp)
WEIR_UNARY(exp2)
WEIR_UNARY(exp10)
WEIR_UNARY(expm1)
WEIR_UNARY(log)
WEIR_UNARY(log2)
WEIR_UNARY(log10)
WEIR_UNARY(log1p)
WEIR_BINARY(pow)
WEIR_UNARY(cbrt)
WEIR_BINARY(hypot)
WEIR_UNARY(sin)
WEIR_UNARY(cos)
WEIR_UNARY(tan)
WEIR_UNARY(asin)
WEIR_UNARY(acos)
WEIR_UNARY(atan)
WEIR_BINARY(atan2)
WEIR_UNARY(sinh)
WEIR_UNARY(cosh)
WEIR_UNARY(tanh)
WEIR_UNARY(asinh)
WEIR_UNARY(acosh)
WEIR_UNARY(atanh)
WEIR_UNARY(erf)
WEIR_UNARY(erfc)
WEIR_DEFINE(int, ilogb, (double x), ilogb(x))
WEIR_DEFINE(int, ilogbf, (float x), ilogb(x))

// Under `std::complex`, these are `abs` and `arg`.
#define WEIR_COMPLEX(NAME, CALL)                                                                   \
  WEIR_DEFINE(double, NAME, (_Complex double z), CALL)                                             \
  WEIR_DEFINE(float, NAME##f, (_Complex float z), CALL)
WEIR_COMPLEX(cabs, hypot(__real__ z, __imag__ z))
WEIR_COMPLEX(carg, atan2(__imag__ z, __real__ z))

WEIR_DEFINE(void, sincos, (double x, double *sine, double *cosine), sincos(x, sine, cosine))
WEIR_DEFINE(void, sincosf, (float x, float *sine, float *cosine), sincos(x, sine, cosine))

#ifdef __WEIR__
// The system's library already gives the same results for these.
#define WEIR_TO_INTEGER(RESULT, NAME, FUNCTION)                                                    \
  WEIR_DEFINE(RESULT, NAME, (double x), FUNCTION(x))                                               \
  WEIR_DEFINE(RESULT, NAME##f, (float x), FUNCTION(x))

WEIR_UNARY(floor)
WEIR_UNARY(ceil)
WEIR_UNARY(trunc)
WEIR_UNARY(round)
WEIR_UNARY(rint)
WEIR_UNARY_AS(nearbyint, rint)
WEIR_TO_INTEGER(long, lround, round)
WEIR_TO_INTEGER(long long, llround, round)
WEIR_TO_INTEGER(long, lrint, rint)
WEIR_TO_INTEGER(long long, llrint, rint)
WEIR_BINARY(copysign)
WEIR_BINARY(fdim)
WEIR_BINARY(fmod)
WEIR_BINARY(nextafter)
WEIR_UNARY(logb)
WEIR_DEFINE(double, fma, (double x, double y, double z), fma(x, y, z))
WEIR_DEFINE(float, fmaf, (float x, float y, float z), fma(x, y, z))
WEIR_DEFINE(double, ldexp, (double x, int by), ldexp(x, by))
WEIR_DEFINE(float, ldexpf, (float x, int by), ldexp(x, by))
WEIR_DEFINE(double, scalbn, (double x, int by), ldexp(x, by))
WEIR_DEFINE(float, scalbnf, (float x, int by), ldexp(x, by))
WEIR_DEFINE(double, frexp, (double x, int *exponent), frexp(x, exponent))
WEIR_DEFINE(float, frexpf, (float x, int *exponent), frexp(x, exponent))
WEIR_DEFINE(double, modf, (double x, double *whole), modf(x, whole))
WEIR_DEFINE(float, modff, (float x, float *whole), modf(x, whole))
#else
// C leaves the sign of a zero result open. In hardware, -0 is below +0.
WEIR_BINARY(fmin)
WEIR_BINARY(fmax)
#endif
