#pragma once

#include "weir/Flow/Arguments.h"

namespace weir {

/// `weir opt`: reads C++ or a printed graph, runs `passes`, and prints the whole graph.
void runOpt(const SourceArguments &arguments, const std::vector<std::string> &passes);

} // namespace weir
