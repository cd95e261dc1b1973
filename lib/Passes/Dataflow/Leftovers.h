#pragma once

#include "weir/Analysis/Rates.h"
#include "weir/Passes/Context.h"

namespace weir::dataflow {

/// Marks the local streams whose FIFOs must drop unread words. That happens once a call, which is
/// too late for one that is declared in a loop and that `drainStreams` cannot empty: it gets a
/// warning if its reader visibly may stop short.
void handleLeftovers(const Kernel &kernel, const Traffic &traffic, PassContext &context);

} // namespace weir::dataflow
