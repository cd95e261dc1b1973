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

/// Whether two runs must stay in one task. Else at most some local arrays flow from one to the
/// other.
bool areEntangled(const Footprint &earlier, const Footprint &later);

} // namespace weir::transforms
