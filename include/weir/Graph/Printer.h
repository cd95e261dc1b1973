#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

enum class Detail {
  /// For reading, as `--print-after` shows it: no attributes, and static values spelled in place.
  Brief,
  /// All that the kernel holds, as `parseKernel` reads it.
  Whole
};

/// The graph as text. docs/contributing/graph.md gives the syntax.
std::string printKernel(const Kernel &kernel, Detail detail = Detail::Brief);

} // namespace weir
