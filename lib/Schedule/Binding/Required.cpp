#include "Planner.h"

#include "Passes/Arithmetic/LinearForms.h"
#include "weir/Graph/Constraints.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Target/Timing.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace weir::schedule {
namespace {

/// No operation is cut into more pieces than this to meet a limit.
constexpr uint64_t mostPieces = 1 << 14;

/// The operations of one thread that an `allocation` limits together.
struct Pool {
  Constraint allocation;
  CoreKind kind;
  /// With the II that each one's loop asks for.
  std::vector<std::pair<const Op *, uint64_t>> ops;
  uint64_t instances = 0;
};

std::vector<Pool> exceededPools(const Kernel &kernel, const Device &device) {
  std::vector<Pool> pools;
  for (const Thread &thread : threadsOf(kernel)) {
    const size_t first = pools.size();
    for (const Segment &segment : thread.segments)
      for (const Op *op : segment.ops) {
        const Constraint *allocation = allocationOf(*op);
        std::optional<CoreKind> kind = allocation ? kindOf(*op, device) : std::nullopt;
        if (!kind)
          continue;
        auto pool = llvm::find_if(llvm::drop_begin(pools, first),
                                  [&](const Pool &each) { return each.allocation == *allocation; });
        if (pool == pools.end())
          pool = pools.insert(pool, {*allocation, *kind});
        pool->kind.widenTo(*kind);
        if (kind->request != nullptr)
          pool->kind.request = kind->request;
        pool->ops.emplace_back(op, requestedII(kernel, segment));
        pool->instances += instances(op->lanes);
      }
  }
  std::erase_if(pools, [](const Pool &pool) { return pool.instances <= limitOf(pool.allocation); });
  return pools;
}

Fold intoInstances(const Op &op) {
  return {
      llvm::SmallVector<unsigned, 2>(instances(op.lanes) <= mostPieces ? op.lanes.size() : 0, 1)};
}

/// Operations that differ in their lanes could not fill the same units.
Fold foldFor(const Pool &pool, const Op &op, uint64_t requested) {
  const bool isUniform = llvm::all_of(pool.ops, [&](const auto &other) {
    return instances(other.first->lanes) == instances(op.lanes);
  });
  if (!isUniform && pool.instances <= mostPieces)
    return intoInstances(op);
  const uint64_t limit = limitOf(pool.allocation);
  return {chooseFold(op.lanes, mostPieces, [&](uint64_t pieces, uint64_t each) {
    const uint64_t turns = pool.ops.size() * pieces;
    if (each > limit)
      return static_cast<double>(each) * mostPieces * mostPieces;
    // The II first, and then the units.
    const uint64_t ii = std::max(llvm::divideCeil(turns, limit / each), requested);
    return static_cast<double>(ii) + (static_cast<double>(llvm::divideCeil(turns, ii) * each) /
                                      static_cast<double>(limit + 1));
  })};
}

} // namespace

unsigned CoreLibrary::numberOf(const CoreKind &kind) {
  const size_t index = llvm::find(kinds, kind) - kinds.begin();
  if (index == kinds.size()) {
    kernel.cores.push_back(buildCore(kind, context));
    kinds.push_back(kind);
  }
  return index + 1;
}

void bindRequired(Kernel &kernel, CoreLibrary &library, const Device &device) {
  // Weights that are zero or simple take no multiplier, which shows only instance by instance.
  Folds folds;
  for (const Pool &pool : exceededPools(kernel, device))
    for (const auto &[op, ii] : pool.ops)
      if (op->is(Opcode::Mul) && llvm::any_of(op->operands, [](const Op *factor) {
            return arithmetic::isKnown(*factor) && !factor->lanes.empty();
          }))
        folds[op->id] = intoInstances(*op);
  foldOperations(kernel, folds);
  folds.clear();

  const DelayModel delays(device);
  for (Pool &pool : exceededPools(kernel, device)) {
    pool.kind.sharers = delays.sharersInTimeOf(std::max<uint64_t>(
        llvm::divideCeil(pool.instances, limitOf(pool.allocation)), DelayModel::usualSharers));
    for (const auto &[op, ii] : pool.ops)
      (folds[op->id] = foldFor(pool, *op, ii)).core = library.numberOf(pool.kind);
  }
  walk(kernel.body->top, [&](const Op &op) {
    const Pragma *request = requestOf(op);
    if (request == nullptr || !concerns(*request, op) || folds.contains(op.id) ||
        numberOf(*request, "latency").value_or(0) == 0)
      return;
    if (std::optional<CoreKind> kind = kindOf(op, device)) {
      kind->sharers = DelayModel::usualSharers;
      folds[op.id].core = library.numberOf(*kind);
    }
  });
  foldOperations(kernel, folds);
}

} // namespace weir::schedule
