#pragma once

#include "Cores.h"
#include "Fold.h"
#include "Schedule/Threads.h"

namespace weir::schedule {

/// Builds each kind of core once, and adds it to the kernel.
class CoreLibrary {
public:
  CoreLibrary(Kernel &target, PassContext &quiet) : kernel(target), context(quiet) {}

  /// As in `Op::core`.
  unsigned numberOf(const CoreKind &kind);
  const CoreKind &kindOf(unsigned number) const { return kinds[number - 1]; }

private:
  Kernel &kernel;
  PassContext &context;
  std::vector<CoreKind> kinds;
};

/// Gives cores to the operations of which there are more than an `allocation` allows, and to those
/// for which `bind_op` sets a latency.
void bindRequired(Kernel &kernel, CoreLibrary &library, const Device &device);

} // namespace weir::schedule
