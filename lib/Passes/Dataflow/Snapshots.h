#pragma once

#include "weir/Graph/Kernel.h"

namespace weir::dataflow {

/// Where a task in a loop fills a few registers that outlive the iteration, it sends them to their
/// reader as one word, and need not wait for it. Returns whether there were any.
bool sendSnapshots(Kernel &kernel);

} // namespace weir::dataflow
