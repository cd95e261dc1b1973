#pragma once

#include "weir/Hardware/Resources.h"

#include <llvm/ADT/DenseMap.h>

namespace weir::report {

/// The tasks that one call in the source became, or the top function without its tasks.
struct ModuleRow {
  std::string name;
  Location location;
  uint64_t instances = 1;
  /// Of the slowest instance.
  std::optional<uint64_t> cycles;
  /// Of all instances, without the tasks inside them.
  Resources resources;
  bool isBottleneck = false;
  bool isTop = false;

  /// "cell x16", or "kernel (the rest)"
  std::string title() const;
};

/// The top function, whose calls take `cycles`, then its tasks. The resources add up to the
/// design's.
std::vector<ModuleRow> listModules(const Kernel &kernel, const hardware::Netlist &netlist,
                                   const Device &device, std::optional<uint64_t> cycles);

/// The innermost task around each loop that is in one.
llvm::DenseMap<const LoopInfo *, const TaskInfo *> tasksOfLoops(const Kernel &kernel);

} // namespace weir::report
