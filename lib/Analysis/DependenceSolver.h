#pragma once

#include "AffineModel.h"

namespace weir {

/// Decides with isl which pairs of iterations of a nest touch the same word. It knows the loops'
/// bounds and the accesses' predicates. Whatever depends on data may take any value.
class DependenceSolver {
public:
  explicit DependenceSolver(llvm::ArrayRef<Loop *> loops);

  /// An access, and the number of loops of the nest that enclose it.
  struct Access {
    const Op *op = nullptr;
    size_t depth = 0;
  };

  /// Narrows `advances`, which bound by how much each loop moves on from `earlier` to `later`, to
  /// what can happen when the two touch one word. False if they never do. When its effort runs
  /// out, it changes nothing.
  bool narrow(Access earlier, Access later, llvm::MutableArrayRef<Interval> advances);

private:
  isl::map wordsOf(Access access, llvm::ArrayRef<Linear> shared);

  // First, so that it outlives every isl object.
  std::unique_ptr<isl_ctx, void (*)(isl_ctx *)> owner{isl_ctx_alloc(), isl_ctx_free};
  llvm::ArrayRef<Loop *> nest;
  AffineModel model;
};

} // namespace weir
