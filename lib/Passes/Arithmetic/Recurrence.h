#pragma once

#include "weir/Graph/Kernel.h"

namespace weir::arithmetic {

/// Whether more cycles for `op` could raise the II of the innermost loop of `nest`: it feeds
/// itself in a later iteration, or the exit test.
bool isUrgent(const Op &op, llvm::ArrayRef<Loop *> nest);

/// Whether `target` helps to compute `value` in the loop, in this iteration or a later one.
bool feeds(const Op &target, const Op *value, const Loop &loop);

} // namespace weir::arithmetic
