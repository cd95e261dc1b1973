#pragma once

#include "weir/Target/Timing.h"

#include <llvm/ADT/DenseMap.h>

namespace weir::schedule {

/// The modulo reservation table of RAM ports, and of functional units.
class Ports {
public:
  /// An `ii` of 0 stands for a segment that does not overlap itself. `twoWriters` lets stores use
  /// both ports of a RAM in the design, which rules out the cheaper kinds of RAM.
  Ports(const DelayModel &model, unsigned interval, bool twoWriters)
      : delays(model), ii(interval), allowsTwoWriters(twoWriters) {}

  /// Whether `op` is an access that needs a port, or an operation that is bound to a unit.
  bool isLimited(const Op &op) const;

  /// The port that it took, if one was free.
  std::optional<unsigned> reserve(const Op &access, unsigned cycle);
  void reserve(const Op &access, unsigned cycle, unsigned port);
  void release(const Op &access, unsigned cycle);

private:
  struct Use {
    const Op *access = nullptr;
    unsigned cycle = 0;
    unsigned port = 0;
  };

  /// A memory's uses, or a unit's.
  std::vector<Use> &usesAt(const Op &access, unsigned cycle);
  llvm::SmallVector<unsigned, 2> candidatesFor(const Op &access) const;

  const DelayModel &delays;
  unsigned ii = 0;
  bool allowsTwoWriters = false;
  llvm::DenseMap<std::tuple<const Memory *, unsigned, unsigned>, std::vector<Use>> slots;
};

} // namespace weir::schedule
