#pragma once

#include "weir/Graph/Kernel.h"

namespace weir::reuse {

/// Merges one loop with the helpers that feed it, and returns whether there was any to merge.
bool fuseHelpers(Kernel &kernel);

} // namespace weir::reuse
