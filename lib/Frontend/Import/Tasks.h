#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/DenseSet.h>

namespace weir::frontend {

/// The operations, by id, that a dataflow region or a call in one was imported as.
struct Span {
  /// Empty for a region.
  std::string callee;
  Location location;
  const Region *region = nullptr;
  unsigned begin = 0;
  unsigned end = 0;
  std::vector<Span> children;
};

/// Turns each region into a `Dataflow` operation, with a task for each call and source loop.
/// Code between them moves ahead of the region where it can, and else joins the next task.
/// A value that one task hands to another goes through a memory without dimensions.
void formTasks(Kernel &kernel, llvm::ArrayRef<Span> spans,
               const llvm::DenseSet<const LoopInfo *> &generatedLoops);

} // namespace weir::frontend
