#pragma once

#include "Steps.h"

namespace weir::frontend {

/// Replaces the requests of `hls::burst_maxi` by code that counts through the elements that they
/// ask for. Returns whether there were any.
bool lowerManualBursts(Lifting &lifting);

} // namespace weir::frontend
