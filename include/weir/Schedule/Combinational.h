#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// Whether a call of the scheduled kernel is only logic from its input pins to its output pins,
/// and so ends in the cycle that starts it.
bool isCombinational(const Kernel &kernel);

} // namespace weir
