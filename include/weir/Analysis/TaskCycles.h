#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/DenseMap.h>

namespace weir {

/// The cycles of the longest run of each task of a scheduled kernel, if it never had to wait.
/// A task is left out if they depend on arguments or data.
llvm::DenseMap<const TaskInfo *, uint64_t> cyclesOfTasks(const Kernel &kernel);

/// The cycles that each further frame adds to a call, at the pace of the busiest task. `frames` is
/// the argument that counts them. Nothing if the control is too irregular to follow.
std::optional<uint64_t> cyclesPerFrame(const Kernel &kernel, const Port &frames);

} // namespace weir
