#pragma once

#include "Problem.h"

namespace weir::schedule {

/// Gives the same multiplier to products that can be time-multiplexed at this II. Those on a
/// recurrence or before the exit test take part only if `includesUrgent`.
DelayModel::Multipliers shareMultipliers(const Problem &problem, unsigned ii, bool includesUrgent);

} // namespace weir::schedule
