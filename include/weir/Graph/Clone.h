#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// A copy that shares nothing that a pass can change. Each operation keeps its id, and each record
/// its place in its list, so a table that is keyed by those fits the copy too.
std::unique_ptr<Kernel> clone(const Kernel &kernel);

/// Points every use in `body` at the operation of `body.ops` that has the used one's id.
void relinkOperations(Body &body);

} // namespace weir
