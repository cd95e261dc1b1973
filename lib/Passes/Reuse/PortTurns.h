#pragma once

#include "weir/Graph/Kernel.h"

namespace weir::reuse {

/// Only one task of a dataflow region may use a RAM port, or read an `m_axi` bundle. Where a helper
/// loop shares one with other code, this puts the helper and the nest that it feeds in a region of
/// their own, so that the port is time-multiplexed between that region and the rest.
void takeTurnsOnPorts(Kernel &kernel);

} // namespace weir::reuse
