#pragma once

#include "weir/Analysis/Rates.h"
#include "weir/Passes/Context.h"

namespace weir::dataflow {

/// Depths are proved for streams that are read to the end. Withdraws that proof, with a warning,
/// from each local stream whose reader visibly may stop short of what was written.
void warnOfLeftovers(const Kernel &kernel, const Traffic &traffic, PassContext &context);

} // namespace weir::dataflow
