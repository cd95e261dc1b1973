#pragma once

#include "weir/Analysis/Uses.h"

namespace weir {

/// The operations that update one floating-point variable by addition: its loop variables and
/// their results, and the additions and selections between them.
class SumChain {
public:
  SumChain(const Kernel &kernel, const ReductionRequest &request);

  bool holds(const Op *op) const { return members.contains(op); }
  /// Whether anything besides the chain wants the member as a number.
  bool isRead(const Op *op) const { return otherUses[op->id] != 0; }
  /// The operands through which a member continues the sum: one at most for an addition.
  llvm::SmallVector<Op *, 2> linksOf(const Op &op) const;
  /// The variable's type, if some loop or run of additions sums it.
  std::optional<Type> type() const { return summed; }

private:
  bool isVersion(const Op &op) const { return op.type.isFloat && op.pragma == pragma; }
  void join(const Op *seed);

  const Pragma *pragma;
  /// Versions of the variable, and whatever adds to them or selects among them.
  OpSet descendants;
  OpSet members;
  std::vector<unsigned> otherUses;
  std::optional<Type> summed;
};

/// Whether a trip can leave a floating-point variable as it was, with terms added.
bool accumulates(const Carried &carried);

} // namespace weir
