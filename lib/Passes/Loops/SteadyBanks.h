#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// The bank subscript that all accesses of `memory` in `loop` have, if it is the same throughout a
/// run of the loop. Else null.
const Op *steadyBankOf(const Loop &loop, const Memory &memory);

/// Whether two small values, such as `b % 2` and `(b + 1) % 2`, are never equal.
bool alwaysDiffer(const Op &a, const Op &b);

} // namespace weir
