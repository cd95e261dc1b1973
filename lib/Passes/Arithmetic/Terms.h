#pragma once

#include "weir/Graph/Builder.h"

namespace weir::arithmetic {

/// The adder bits that are spent on a constant rather than one DSP block.
constexpr unsigned adderBitsPerBlock = 64;

struct SignedDigit {
  unsigned position = 0;
  bool isNegative = false;
};

/// The canonical signed digits of `value` modulo 2^width, lowest first.
std::vector<SignedDigit> signedDigits(llvm::APInt value);

/// The integer (isNegative ? -1 : 1) * bits * 2^shift.
struct Term {
  Op *bits = nullptr;
  bool isSigned = false;
  unsigned shift = 0;
  bool isNegative = false;

  unsigned width() const { return bits->width(); }
  unsigned signedWidth() const { return width() + (isSigned ? 0 : 1); }
  Term shifted(unsigned amount, bool negate = false) const {
    return {bits, isSigned, shift + amount, isNegative != negate};
  }
};

/// `value` without the bits that only extend it.
Term termOf(Builder &build, Op *value);

/// Sums are exact in their low `width` bits. Each adder is only as wide as its operands overlap.
Term addTerms(Builder &build, Term a, Term b, unsigned width);
/// A balanced tree, which pairs neighbours. `terms` is not empty.
Term sumTerms(Builder &build, std::vector<Term> terms, unsigned width);
/// As a plain value.
Op *valueOf(Builder &build, Term term, unsigned width);

} // namespace weir::arithmetic
