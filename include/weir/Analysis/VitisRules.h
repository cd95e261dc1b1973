// What Vitis HLS asks of its input.
#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {

/// Of an `ap_int`, a port or a stream.
inline constexpr unsigned widestVitisWord = 4096;

/// Whether Vitis overlaps the loop's iterations, once `#pragma HLS dataflow` stands in it.
inline bool isCanonicalDataflowLoop(const Loop &loop) {
  const auto effects = llvm::make_filter_range(loop.body, std::mem_fn(&Op::isEffect));
  return loop.isCounted() && loop.carried.empty() && llvm::hasSingleElement(effects) &&
         isRegion(**effects.begin()) && (*effects.begin())->predicate->isAllOnes();
}

/// Visits each access of an `m_axi` bundle, with an earlier one that another task of the same
/// region makes in the same direction. Vitis takes that only between ports with different
/// `channel=`.
inline void forEachBundleClash(const Kernel &kernel,
                               llvm::function_ref<void(const Op &, const Op &)> visit) {
  walk(kernel.body->top, [&](const Op &region) {
    std::vector<std::pair<const Task *, const Op *>> firstUses;
    for (const Task *task : region.tasks)
      walk(task->body, [&](const Op &op) {
        const Port *port = op.isAccess() ? op.memory->port : nullptr;
        if (port == nullptr || port->protocol != Protocol::AxiMaster)
          return;
        bool isFirst = true;
        for (const auto &[owner, other] : firstUses) {
          if (other->opcode != op.opcode || other->memory->port->bundle != port->bundle)
            continue;
          isFirst &= other->memory != op.memory;
          if (owner != task)
            visit(*other, op);
        }
        if (isFirst)
          firstUses.emplace_back(task, &op);
      });
  });
}

} // namespace weir
