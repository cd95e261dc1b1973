#pragma once

#include "weir/Graph/Kernel.h"

namespace weir::reuse {

/// Only one task of a dataflow region may use a RAM port. Where a helper loop shares one with other
/// code, this puts the helper and the nest that it feeds in a region of their own, so that the port
/// is time-multiplexed between that region and the rest.
void timeMultiplexPorts(Kernel &kernel);

/// Likewise only one task may read an `m_axi` bundle. If the code ahead of the buffered nests reads
/// a helper's bundle, this takes that code out of `top`, to run before the tasks start.
Region takeEarlierReaders(Region &top);

} // namespace weir::reuse
