#pragma once

#include "weir/Flow/Arguments.h"

namespace weir {

/// `weir run`. `sources` has the options that a script cannot give.
void runProject(const RunArguments &arguments, const SourceArguments &sources);

} // namespace weir
