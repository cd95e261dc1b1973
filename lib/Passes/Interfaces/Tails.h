#pragma once

#include "weir/Analysis/Linear.h"

namespace weir {

/// What the predicates of a loop's accesses say, where they only cut off the end of the run, as
/// those of `unroll factor=8` do when the count is no multiple of 8.
struct Tail {
  /// They all happen only where all of these hold.
  llvm::SmallVector<Op *, 2> guards;
  /// Counted through all iterations, only so many happen. It may be negative, or more than the loop
  /// makes.
  Linear limit;
};

/// `accesses` stand directly in `loop`, in order.
std::optional<Tail> findTail(llvm::ArrayRef<Op *> accesses, const Loop &loop);

} // namespace weir
