#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/MapVector.h>

namespace weir::transforms {

/// One loop of each outermost nest, such that whatever passes between two nests stays within one
/// value of their indices.
struct Fusion {
  std::vector<Loop *> loops;
  /// The arrays between the nests, each with the dimension that those loops index.
  llvm::MapVector<Memory *, size_t> contracted;
};

/// The fusion that takes in every nest, with `last` as the loop of the last.
std::optional<Fusion> planFusion(const Kernel &kernel, Loop &last);

} // namespace weir::transforms
