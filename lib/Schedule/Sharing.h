#pragma once

#include "Problem.h"

namespace weir::schedule {

/// Gives the same multiplier to up to `turns` products that can be time-multiplexed. Those on a
/// recurrence or before the exit test take part only if `includesUrgent`.
DelayModel::Multipliers shareMultipliers(const Problem &problem, unsigned turns,
                                         bool includesUrgent);

} // namespace weir::schedule
