#pragma once

#include "weir/Graph/Kernel.h"

namespace weir::transforms {

/// What a run of operations touches outside itself.
struct Footprint {
  explicit Footprint(const Region &ops);

  std::set<const Memory *> used;
  std::set<const Memory *> stored;
  std::set<const Channel *> channels;
  /// It prints or makes volatile accesses, whose order the world sees.
  bool isObserved = false;
};

/// Whether `later` needs a value of `earlier`, or could tell if it ran first.
bool mustFollow(const Region &earlier, Op &later);

/// Whether `later` is a nest that writes a bus port which `earlier` only reads.
bool overwritesFetched(llvm::ArrayRef<Op *> earlier, Op &later);

/// As `formTasks`, for the nests in the body of a loop.
bool formTasksIn(Kernel &kernel, Loop &loop);

} // namespace weir::transforms
