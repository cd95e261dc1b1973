#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/DenseMap.h>

namespace weir {

/// The cycles of the longest run of each task of a scheduled kernel, if it never had to wait.
/// A task is left out if they depend on arguments or data.
llvm::DenseMap<const TaskInfo *, uint64_t> cyclesOfTasks(const Kernel &kernel);

} // namespace weir
