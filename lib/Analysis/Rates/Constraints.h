#pragma once

#include "weir/Graph/Interval.h"

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <vector>

namespace weir::rates {

/// Thrown when a proof runs out of effort, or its numbers grow too large.
struct GaveUp {};

/// An integer unknown, such as an argument or a number of iterations.
using Symbol = unsigned;

/// constant + the sum of coefficient * symbol.
struct Affine {
  struct Term {
    Symbol symbol = 0;
    int64_t coefficient = 0;

    bool operator==(const Term &) const = default;
  };

  Affine(Wide value = 0) : constant(value) {}
  static Affine of(Symbol symbol);

  Wide constant = 0;
  /// Sorted by symbol, with no zero coefficient.
  llvm::SmallVector<Term, 2> terms;

  bool operator==(const Affine &) const = default;
  bool isConstant() const { return terms.empty(); }
  int64_t coefficientOf(Symbol symbol) const;
  /// The congruent form whose numbers are nearest to zero.
  Affine modulo(Wide modulus) const;
  /// Nothing unless `divisor` divides every number in it.
  std::optional<Affine> dividedBy(Wide divisor) const;
};

/// `a + scale * b`
Affine addScaled(const Affine &a, const Affine &b, Wide scale);
inline Affine operator+(const Affine &a, const Affine &b) { return addScaled(a, b, 1); }
inline Affine operator-(const Affine &a, const Affine &b) { return addScaled(a, b, -1); }
inline Affine operator*(const Affine &a, Wide scale) { return addScaled({}, a, scale); }

/// A conjunction of linear constraints on symbols, kept projected by Fourier-Motzkin elimination
/// so that a bound costs a few substitutions. A proof asks for one at every comparison, which is
/// too often for isl. Bounds may be loose and an empty set may go unnoticed, never the reverse.
class Constraints {
public:
  Symbol addSymbol();
  /// Adds `form >= 0`. False if that leaves no solution.
  bool assume(const Affine &form);
  /// Adds `form == 0`, solving for a symbol below `spared` if it can.
  bool equate(const Affine &form, Symbol spared);

  /// `form` without the symbols that equalities have eliminated.
  Affine resolve(const Affine &form) const;
  /// Of a resolved form; nothing if it has no bound.
  std::optional<Wide> highest(const Affine &form) const;
  std::optional<Wide> lowest(const Affine &form) const;
  /// Whether `form >= 0` follows.
  bool implies(const Affine &form) const;

private:
  struct Entry {
    std::optional<Affine> definition;
    /// The forms that are not negative and have this as their last symbol.
    std::vector<Affine> bounds;
  };

  bool assumeAll(std::vector<Affine> pending);
  bool eliminate(Affine zero, Symbol spared, std::vector<Affine> &pending);
  void define(Symbol symbol, const Affine &value, std::vector<Affine> &pending);

  std::vector<Entry> symbols;
};

} // namespace weir::rates
