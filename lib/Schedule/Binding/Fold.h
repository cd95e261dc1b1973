#pragma once

#include "Passes/Arithmetic/Demand.h"

#include <llvm/ADT/DenseMap.h>

namespace weir::schedule {

/// What becomes of one operation.
struct Fold {
  /// For each of its lanes, how many instances stay side by side. Empty if all do.
  llvm::SmallVector<unsigned, 2> kept;
  unsigned core = 0;
  /// When its result is needed. If there are any, their conjunction becomes its last operand.
  arithmetic::Conditions conditions;

  bool operator==(const Fold &) const = default;
};

/// By id, so that they hold for a copy of the kernel too.
using Folds = llvm::DenseMap<unsigned, Fold>;

/// The `kept` that costs least, for at most `most` pieces. `cost` takes the number of pieces and
/// the instances of each. Among equals it leaves lanes long enough to pack and cascade products.
llvm::SmallVector<unsigned, 2> chooseFold(const Lanes &lanes, uint64_t most,
                                          llvm::function_ref<double(uint64_t, uint64_t)> cost);

/// Cuts operations into pieces and gives them their cores. A sum of products is cut as a whole, so
/// that each piece can still become a cascade.
void foldOperations(Kernel &kernel, const Folds &folds);

} // namespace weir::schedule
