#pragma once

#include "Flow/Fit/Search.h"

namespace weir {

/// Finishes `written`, which holds the front end's kernel. Where its schedule shows that a nest
/// loses cycles, it also builds copies with that nest in other forms, and returns the best.
/// Only that one's diagnostics are reported.
Design buildBest(Design written, const CompileOptions &options, PassContext &context,
                 fit::Finisher finish);

} // namespace weir
