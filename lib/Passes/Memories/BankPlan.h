#pragma once

#include "weir/Analysis/Linear.h"
#include "weir/Passes/Context.h"

#include <llvm/ADT/MapVector.h>

namespace weir {

/// A subscript as a part known only at run time plus a part known for each lane.
struct SubscriptParts {
  Linear dynamic;
  /// The part that is known for each lane, with the constant term.
  Linear fixed;

  SubscriptParts(Op *subscript, uint64_t size);
  /// Every value of `dynamic` is a multiple of this; 0 if there is no such part.
  int64_t grain() const;
  /// Whether lanes differ by more than `fixed`.
  bool isIrregular() const;
};

/// For each memory that needs banks: how each of its dimensions is split.
using BankPlan = llvm::MapVector<Memory *, std::vector<Split>>;

BankPlan planBanks(const Kernel &kernel, PassContext &context);

/// A load whose bank is chosen at run time takes a port of every bank. This joins such loads, where
/// they are neighbours or differ only in the bank, into one load along a lane.
void gatherLoads(Kernel &kernel, const BankPlan &plan);

} // namespace weir
