#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/MapVector.h>

namespace weir::transforms {

/// How the nests of a region can run block by block along one loop.
struct Blocking {
  /// The operations of the region, by where they stand to the loop over the blocks.
  Region before;
  Region inside;
  Region after;
  /// The loop that is cut in each nest. A nest inside that has none is repeated for each block.
  llvm::MapVector<Op *, Loop *> cuts;
  /// The arrays that need hold only one block, each with the dimension that shrinks.
  llvm::MapVector<Memory *, size_t> contracted;
};

/// Takes in each nest that shares an array with those taken so far, and has a loop that slices it
/// alike. Of the others, those in `repeatable` go inside if running them again changes nothing.
std::optional<Blocking> planBlocks(const Kernel &kernel, const Region &region, Loop &cut,
                                   llvm::ArrayRef<Op *> repeatable = {});

} // namespace weir::transforms
