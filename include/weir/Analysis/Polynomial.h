#pragma once

#include "weir/Analysis/Linear.h"
#include "weir/Analysis/QuasiAffine.h"
#include "weir/Support/Fraction.h"

#include <map>

namespace weir {

/// A sum of products of atoms, for sizes and subscripts that involve run-time sizes.
struct Polynomial {
  struct Factor {
    Op *atom = nullptr;
    bool isSigned = false;

    bool operator==(const Factor &other) const { return atom == other.atom; }
    bool operator<(const Factor &other) const { return atom->id < other.atom->id; }
  };
  /// Sorted. The empty product is the constant term.
  using Product = std::vector<Factor>;

  /// No coefficient is zero, and those that `expand` gives are whole.
  std::map<Product, Fraction> terms;

  void add(const Polynomial &other, const Fraction &scale = 1);
  /// Of the term that is `atom` alone.
  Fraction coefficientOf(Op *atom) const;
};

/// `form` with its products multiplied out. As in C++, sums of 32 bits and more do not overflow.
Polynomial expand(const Linear &form);

/// How `form` grows with loop indices and inputs, away from borders: it follows the steepest arm
/// of each clamp, divides without rounding and ignores the rest. A guess, to be checked.
Polynomial trendOf(const Linear &form);

/// Nothing unless every atom is an input.
std::optional<Extent> toExtent(const Polynomial &polynomial);

/// Whether `op` is computed from constants, inputs and the indices of `loops` alone.
bool isIndexFunction(const Op *op, llvm::ArrayRef<Loop *> loops);

/// Visits each leaf and effect from which `op` is computed, once.
void forEachSource(const Op *op, llvm::function_ref<void(const Op &)> visit);

} // namespace weir
