#pragma once

#include "Plans.h"

namespace weir::reuse {

/// The outcome of `proveSequence`.
struct Sequence {
  bool isProved = false;
  /// The number of accesses modulo 2^`bits`, if one form gives it at the end of the region.
  std::optional<Linear> total;
  unsigned bits = 0;
  /// Without a proof: an access that may be out of order, if one is to blame.
  Location culprit;
};

/// Proves, for all arguments and data, that the accesses are of elements 0, 1, 2 and so on. Where
/// there are stores, a load must be of the element that is stored next.
///
/// The proof follows every path through the predicates, and crosses a loop by induction: at the top
/// of each iteration the next element is the one that its first access names.
Sequence proveSequence(const Demand &demand);

} // namespace weir::reuse
