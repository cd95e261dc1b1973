// Serves a load from values at hand in place of the memory. The passes that forward differ in how
// they know that a value is the word: by equal subscripts (`simplify`), by a constant distance
// (`carry-stores`), by a first visit (`fold-clearing`), or by comparing addresses (`forward`).
#pragma once

#include "weir/Graph/Builder.h"

namespace weir {

struct Forwarded {
  /// Where this holds, the word is `value`, unless a newer one holds too.
  Op *isHit = nullptr;
  Op *value = nullptr;
};

/// Narrows the predicate of `load`, a prototype, to where `source` misses.
void skipWhereHit(Builder &build, Op &load, const Forwarded &source);

/// The newest source that hits, or else `loaded`.
Op *chooseNewest(Builder &build, llvm::ArrayRef<Forwarded> newestFirst, Op *loaded);

/// Both steps. No load is made if some source always hits.
Op *forwardTo(Builder &build, Op load, llvm::ArrayRef<Forwarded> newestFirst);

/// Makes the loop variables `stages` a shift register, so that stage k holds what `newest` was
/// k + 1 iterations ago.
void shiftInto(llvm::ArrayRef<Op *> stages, Op *newest);

} // namespace weir
