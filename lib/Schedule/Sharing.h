// Binds operations to functional units: those that have a core, and products on DSP blocks.
#pragma once

#include "Placement.h"

namespace weir::schedule {

/// The binding that a first schedule starts from: each operation on a core has a unit to itself,
/// unless an `allocation` allows too few. Units are numbered within the segment.
DelayModel::Turns requiredUnits(llvm::ArrayRef<Op *> segment);

/// Places segments again, each at the II that it has, with fewer units. Then merges the units of
/// segments that never run together, and numbers all units within each task.
void shareUnits(Kernel &kernel, const Device &device, bool hasFeedback);

/// Whether two operations are the quotient and the remainder of one division.
bool areTwins(const Op &a, const Op &b);

} // namespace weir::schedule
