#pragma once

#include "weir/Graph/Op.h"

namespace weir {

/// What one operation computes, modulo 2^width, as integer arithmetic on its operands:
///
///     constant + the sum of coefficient * (operand / divisor % modulus) * factor
///
/// `Linear`, `Polynomial` and the isl model all read index arithmetic through this, and differ only
/// in which terms they can follow.
struct QuasiAffine {
  /// Under `Modular`, any integer that is congruent to the operand's bits will do.
  enum class Reading { Modular, Unsigned, Signed };

  struct Term {
    Op *operand = nullptr;
    Reading reading = Reading::Modular;
    Wide coefficient = 1;
    Wide divisor = 1;
    /// 0 for none.
    Wide modulus = 0;
    /// Whether the division rounds toward zero, as C's does, instead of down.
    bool truncates = false;
    /// The other side of a product of two values, or null.
    Op *factor = nullptr;

    bool divides() const { return divisor != 1 || modulus != 0; }
  };

  llvm::SmallVector<Term, 2> terms;
  Wide constant = 0;
};

/// Nothing for a leaf, an effect, a choice, or bit logic that is no such sum.
std::optional<QuasiAffine> decode(const Op &op);

/// `dividend / divisor % modulus`, with 0 for no modulus.
struct Digit {
  Op *dividend = nullptr;
  int64_t divisor = 1;
  int64_t modulus = 0;
};

/// Nothing unless `op` divides by a constant, takes such a remainder, or is a field of bits.
std::optional<Digit> digitOf(const Op &op);

} // namespace weir
