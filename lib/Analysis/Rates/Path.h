#pragma once

#include "Constraints.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/Hashing.h>

#include <memory>

namespace weir::rates {

/// Thrown to leave a path that no correct run of the source takes.
struct Infeasible {};

/// What is known on one path of a symbolic execution.
struct Knowledge {
  Constraints constraints;
  /// The symbols that stand for results that are not affine, by operation and operands.
  std::vector<std::pair<std::vector<Affine>, Affine>> uninterpreted;
};

/// One step along a path. Where the step could go either way it takes one, and leaves in
/// `alternatives` the choices with which a later replay of it takes the other.
class Path {
public:
  using Choices = std::vector<bool>;

  Path(std::shared_ptr<Knowledge> known, Choices replayed, std::vector<Choices> &others)
      : knowledge(std::move(known)), choices(std::move(replayed)), alternatives(others) {}

  /// Shared with earlier steps until it changes.
  std::shared_ptr<Knowledge> knowledge;
  /// The forms that the step found not to be negative, in order. Steps with one `signature` list
  /// the same comparisons, which shows how each moves from one period of a loop to the next.
  std::vector<Affine> facts;
  llvm::hash_code signature = 0;
  /// The choices that data decided.
  unsigned guesses = 0;

  const Constraints &constraints() const { return knowledge->constraints; }
  /// Whether `form >= 0`.
  bool test(const Affine &form);
  /// A condition of which nothing is known.
  bool guess();
  void assume(const Affine &form);
  /// A new symbol that is at least `low`.
  Affine addSymbol(Wide low, std::optional<Wide> high);
  /// The same symbol for the same `key`.
  Affine uninterpreted(std::vector<Affine> key, Interval range);
  /// The quotient, rounded down, and the remainder.
  std::pair<Affine, Affine> divide(const Affine &dividend, Wide divisor);
  void sign(uint64_t value) { signature = llvm::hash_combine(signature, value); }

private:
  bool choose();
  bool decide(const Affine &form);
  Knowledge &edit();
  std::pair<Affine, Affine> divideResidue(const Affine &dividend, Wide divisor);

  Choices choices;
  size_t chosen = 0;
  std::vector<Choices> &alternatives;
};

} // namespace weir::rates
