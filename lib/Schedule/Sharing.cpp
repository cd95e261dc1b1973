#include "Sharing.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace weir::schedule {

DelayModel::Multipliers shareMultipliers(const Problem &problem, unsigned turns,
                                         bool includesUrgent) {
  std::vector<std::vector<Op *>> kinds;
  for (const auto &[index, node] : llvm::enumerate(problem.nodes)) {
    const bool isUrgent =
        problem.components[node.component].size() > 1 || problem.mayFeedExit(index);
    if (!problem.delays.canShare(*node.op) || (isUrgent && !includesUrgent))
      continue;
    const auto kind = llvm::find_if(
        kinds, [&](const std::vector<Op *> &ops) { return ops.front()->lanes == node.op->lanes; });
    (kind != kinds.end() ? *kind : kinds.emplace_back()).push_back(node.op);
  }

  DelayModel::Multipliers multipliers;
  unsigned made = 0;
  for (const std::vector<Op *> &products : kinds) {
    // Neighbours tend to be ready together, so they go to different multipliers.
    const size_t step = llvm::divideCeil(products.size(), turns);
    for (size_t first = 0; first < step && first + step < products.size(); ++first) {
      ++made;
      for (size_t index = first; index < products.size(); index += step)
        multipliers[products[index]] = made;
    }
  }
  return multipliers;
}

} // namespace weir::schedule
