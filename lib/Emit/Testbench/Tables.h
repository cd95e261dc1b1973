#pragma once

#include "weir/Graph/Kernel.h"

namespace weir::testbench {

/// The definition of `weir::sim::design`, whose type is in `hlslib/sim/design.h`.
std::string describeDesign(const Kernel &kernel, llvm::ArrayRef<std::string> readAhead);

} // namespace weir::testbench
