#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// Two subscripts of the form `block * length + part * span + offset`, as in an FFT: the lengths
/// are set at run time, one loop counts the blocks, and another the offsets up to `span`. They are
/// equal only where each of the three digits is.
struct Blocks {
  size_t blockLevel = 0;
  size_t offsetLevel = 0;
  bool areSamePart = false;
};

std::optional<Blocks> findBlocks(llvm::ArrayRef<const Loop *> nest, Op *a, Op *b, uint64_t size);

} // namespace weir
