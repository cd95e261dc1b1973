#pragma once

#include "weir/Passes/Context.h"

namespace weir {

/// Under `--no-infer`, refuses what Vitis would: a word of more than 4096 bits, and two tasks that
/// use one channel of an `m_axi` bundle in the same direction. Reading the emitted C++ back thus
/// checks it.
void checkVitisRules(Kernel &kernel, PassContext &context);

} // namespace weir
