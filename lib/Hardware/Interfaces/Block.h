#pragma once

#include "weir/Graph/Kernel.h"

namespace weir::hardware {

/// Whether a call can start before the last has ended. Some ports rule that out even where the
/// function is pipelined.
bool overlapsCalls(const Kernel &kernel);

} // namespace weir::hardware
