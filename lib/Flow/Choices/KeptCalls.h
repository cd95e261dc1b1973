#pragma once

#include "weir/Flow/Design.h"

namespace weir {

/// Builds a design from the sources. `hasCalls` is set once the front end has kept any.
using DesignBuilder =
    llvm::function_ref<Design(const CompileOptions &, Diagnostics &, bool &hasCalls)>;

/// Builds with the calls that must stay, and inlines those too if the design needs their constant
/// arguments. Where a large function is still copied, or an `inline off` one has a single call, it
/// builds again with those kept. That design wins if it is about as fast, and smaller or asked for.
Design buildWithBestCalls(const CompileOptions &options, Diagnostics &diagnostics,
                          DesignBuilder build);

} // namespace weir
