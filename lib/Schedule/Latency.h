#pragma once

#include "weir/Graph/Kernel.h"

namespace weir::schedule {

/// Sets the depth of each innermost loop from its slots, and from `#pragma HLS latency min`.
void measureLoops(Kernel &kernel);

/// Lengthens the tasks and the call that take fewer cycles than `#pragma HLS latency min` asks.
void padCalls(Kernel &kernel);

} // namespace weir::schedule
