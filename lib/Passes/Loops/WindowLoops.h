#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/DenseSet.h>

namespace weir {

/// Whether the loops inside the last of `nest` only go over a small window that slides along a
/// port or one of the `shared` arrays, and no pragma says how to build them. Unrolled, they give
/// a result each cycle from line buffers.
bool holdsWindowLoops(llvm::ArrayRef<Loop *> nest, const llvm::DenseSet<const Memory *> &shared);

} // namespace weir
