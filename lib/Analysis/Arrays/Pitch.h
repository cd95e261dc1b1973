#pragma once

#include "weir/Analysis/Polynomial.h"

namespace weir {

/// The row length of a flat array: `unit` times the sum of a product of inputs and `extra`.
struct Pitch {
  Polynomial::Product inputs;
  int64_t unit = 0;
  Fraction extra;

  bool divides(const Polynomial::Product &product) const;
  bool isWhole() const;
  Polynomial length() const;
  /// Leaves the row in `subscript`, and returns the column.
  std::optional<Linear> divide(Polynomial &subscript) const;
};

/// The shortest step that inputs decide, of the innermost index that has one.
std::optional<Pitch> findPitch(llvm::ArrayRef<Polynomial> subscripts);

/// Nothing if it holds a product.
std::optional<Linear> toLinear(const Polynomial &polynomial);

} // namespace weir
