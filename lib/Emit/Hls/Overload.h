#pragma once

#include "weir/Graph/Kernel.h"

namespace weir::hls {

/// Where the top function's signature is not the source's: one that is, and calls it. Else empty.
std::string overloadForTestbench(const Kernel &kernel);

} // namespace weir::hls
