#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// Counts the cycles of designs that were built from one source, so as to compare them. Where
/// arguments or data decide a trip count, all designs get the same guess.
class CycleCounter {
public:
  explicit CycleCounter(const Kernel &source);

  double cyclesOf(const Kernel &scheduled) const;
  /// Without the rest of the kernel, for the nest whose loops stand at these places in the source.
  double cyclesOf(Kernel &scheduled, llvm::ArrayRef<Location> nest) const;

private:
  double tripsOf(const LoopInfo &built) const;
  double guess(llvm::ArrayRef<Op *> region, const Schedule &schedule) const;

  std::vector<std::pair<Location, uint64_t>> sourceTrips;
  bool hasHints = false;
};

} // namespace weir
