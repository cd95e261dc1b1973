#pragma once

#include "weir/Analysis/ArrayUse.h"

namespace weir::reuse {

/// Whether arguments decide where the loops over `memory` end, and not where they start.
bool endsByArguments(const Kernel &kernel, const Memory &memory);

/// Whether this member of a stream's element marks the end of a packet.
bool isTlast(const DataType::Field &field);

} // namespace weir::reuse
